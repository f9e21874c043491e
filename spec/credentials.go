package spec

import (
	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
)

// An AuthType is a way to sign in to AWS.
type AuthType string

// The ways to sign in. An empty AuthType means AWSAccessKey.
const (
	AWSAccessKey AuthType = "AWSAccessKey"
	AWSIAM       AuthType = "AWSIAM"
)

// Credentials are access keys, or an IAM role. Flow assumes a role
// itself, and injects the role's temporary keys beside its name.
type Credentials struct {
	AuthType        AuthType `json:"auth_type,omitempty"`
	AccessKeyID     Secret   `json:"aws_access_key_id,omitempty"`
	SecretAccessKey Secret   `json:"aws_secret_access_key,omitempty"`
	SessionToken    Secret   `json:"aws_session_token,omitempty"`
	RoleARN         string   `json:"aws_role_arn,omitempty"`
	RoleRegion      string   `json:"aws_region,omitempty"` // where STS is called
}

// JSONSchema gives each AuthType its own fields.
func (Credentials) JSONSchema() *jsonschema.Schema {
	return schema.Union("auth_type", "Authentication Type",
		schema.NewVariant[accessKeyForm](string(AWSAccessKey), "Access Key", "Sign in with your IAM user's access key."),
		schema.NewVariant[roleForm](string(AWSIAM), "AWS IAM", "Sign in by assuming your IAM role."),
	)
}

type accessKeyForm struct {
	AccessKeyID     Secret `json:"aws_access_key_id"           jsonschema:"title=Access Key ID"     jsonschema_description:"The ID of your access key." jsonschema_extras:"order=1"`
	SecretAccessKey Secret `json:"aws_secret_access_key"       jsonschema:"title=Secret Access Key" jsonschema_description:"The secret of your access key." jsonschema_extras:"order=2"`
	SessionToken    Secret `json:"aws_session_token,omitempty" jsonschema_extras:"hidden=true"`
}

type roleForm struct {
	RoleRegion string `json:"aws_region"   jsonschema:"title=AWS Region,pattern=^[a-z0-9]+(-[a-z0-9]+)*$,example=us-east-1" jsonschema_description:"The region in which your role is assumed." jsonschema_extras:"order=1"`
	RoleARN    string `json:"aws_role_arn" jsonschema:"title=Role ARN,pattern=^arn:[a-z-]+:iam::[0-9]+:role/[!-~]+$,example=arn:aws:iam::123456789012:role/capture" jsonschema_description:"The ARN of your role that can read the queues." jsonschema_extras:"order=2"`

	AccessKeyID     Secret `json:"aws_access_key_id,omitempty"     jsonschema_extras:"hidden=true"`
	SecretAccessKey Secret `json:"aws_secret_access_key,omitempty" jsonschema_extras:"hidden=true"`
	SessionToken    Secret `json:"aws_session_token,omitempty"     jsonschema_extras:"hidden=true"`
}
