package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/pipeline"
	"source-sqs/internal/policy"
)

// showPolicy prints one principal's policy, so that stdout is always a valid IAM document. The log names the others.
func (a *app) showPolicy(cmd *cobra.Command, s *settings, principal string) error {
	if len(s.Bindings) == 0 {
		return usagef("--policy needs at least one queue")
	}
	file, err := s.WithEnvironment(cmd.Context())
	if err != nil {
		return err
	}
	set, err := pipeline.LeastPrivilegePolicy(file)
	if err != nil {
		return usageError{err}
	}
	roles := slices.DeleteFunc(slices.Sorted(maps.Keys(set.ByPrincipal)), func(p string) bool { return p == policy.Caller })
	if set.ByPrincipal[principal] == nil {
		return usagef("--role must be a role that the capture assumes, and it assumes %s", cmp.Or(strings.Join(roles, ", "), "none"))
	}

	if len(roles) > 0 {
		a.log.Info("This policy is for " + cmp.Or(principal, "the identity that the capture starts with"))
	}
	for _, role := range roles {
		if role != principal {
			a.log.Warn("The role " + role + " needs a policy of its own: give its ARN with --role to print that")
		}
	}
	for _, caveat := range set.Caveats {
		a.log.Warn(caveat)
	}
	a.log.Info("KMS keys cannot be known from a configuration, except kms_key_id. On any other key of your own, add kms:Decrypt to read, and kms:GenerateDataKey too to write")
	return showJSON(cmd, set.ByPrincipal[principal])
}
