package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/aws/policy"
	"source-sqs/internal/config"
)

// showPolicy prints one holder's policy, so that stdout is always what IAM takes. The log tells of the others.
func (a *app) showPolicy(cmd *cobra.Command, s *settings, holder string) error {
	if len(s.Bindings) == 0 {
		return usagef("--policy needs at least one queue")
	}
	file, err := s.withEnvironment(cmd.Context())
	if err != nil {
		return err
	}
	set, err := policy.Least(file)
	if err != nil {
		return usageError{err}
	}
	roles := slices.DeleteFunc(slices.Sorted(maps.Keys(set.ByHolder)), func(h string) bool { return h == policy.Caller })
	if set.ByHolder[holder] == nil {
		return usagef("--role must be a role that the capture assumes, and it assumes %s", cmp.Or(strings.Join(roles, ", "), "none"))
	}

	if len(roles) > 0 {
		a.log.Info("This policy is for " + cmp.Or(holder, "the identity that the capture starts with"))
	}
	for _, role := range roles {
		if role != holder {
			a.log.Warn("The role " + role + " needs a policy of its own: give its ARN with --role to print that")
		}
	}
	for _, caveat := range set.Caveats {
		a.log.Warn(caveat)
	}
	a.log.Info("KMS keys cannot be known from a configuration, except kms_key_id. On any other key of your own, add kms:Decrypt to read, and kms:GenerateDataKey too to write")
	return showJSON(cmd, set.ByHolder[holder])
}

// withEnvironment fills in the region and the endpoint as a capture would, but looks for no credentials.
func (s *settings) withEnvironment(ctx context.Context) (config.File, error) {
	cfg, err := connect.Load(ctx, awsconfig.WithRegion(s.Region), awsconfig.WithSharedConfigProfile(s.profile),
		awsconfig.WithCredentialsProvider(aws.AnonymousCredentials{}), awsconfig.WithDefaultsMode(aws.DefaultsModeStandard))
	if err != nil {
		return config.File{}, err
	}
	file := s.File
	file.Region = cmp.Or(cfg.Region, s.queuesRegion())
	file.Advanced.Endpoint = cmp.Or(file.Advanced.Endpoint, aws.ToString(connect.SQS(cfg).Options().BaseEndpoint))
	return file, nil
}
