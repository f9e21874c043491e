package schema

import (
	"maps"

	"github.com/invopop/jsonschema"
)

// DescribeCredentials gives each way to sign in its own fields, in the schema of a struct that embeds spec.Endpoint.
func DescribeCredentials(endpoint *jsonschema.Schema) {
	union := Union("auth_type", "Authentication Type",
		NewVariant[accessKeyForm]("AWSAccessKey", "Access Key", "Sign in with your IAM user's access key."),
		NewVariant[roleForm]("AWSIAM", "AWS IAM", "Sign in by assuming your IAM role."),
	)
	field := endpoint.Properties.Value("credentials")
	union.Title, union.Description = field.Title, field.Description
	maps.Copy(union.Extras, field.Extras)
	*field = *union
}

type secret string

type accessKeyForm struct {
	AccessKeyID     secret `json:"aws_access_key_id"           jsonschema:"title=Access Key ID"     jsonschema_description:"The ID of your access key." jsonschema_extras:"order=1"`
	SecretAccessKey secret `json:"aws_secret_access_key"       jsonschema:"title=Secret Access Key" jsonschema_description:"The secret of your access key." jsonschema_extras:"order=2"`
	SessionToken    secret `json:"aws_session_token,omitempty" jsonschema_extras:"hidden=true"`
}

type roleForm struct {
	RoleRegion string `json:"aws_region"   jsonschema:"title=AWS Region,pattern=^[a-z0-9]+(-[a-z0-9]+)*$,example=us-east-1" jsonschema_description:"The region in which your role is assumed." jsonschema_extras:"order=1"`
	RoleARN    string `json:"aws_role_arn" jsonschema:"title=Role ARN,pattern=^arn:[a-z-]+:iam::[0-9]+:role/[!-~]+$,example=arn:aws:iam::123456789012:role/capture" jsonschema_description:"The ARN of your role that can read the queues." jsonschema_extras:"order=2"`

	AccessKeyID     secret `json:"aws_access_key_id,omitempty"     jsonschema_extras:"hidden=true"`
	SecretAccessKey secret `json:"aws_secret_access_key,omitempty" jsonschema_extras:"hidden=true"`
	SessionToken    secret `json:"aws_session_token,omitempty"     jsonschema_extras:"hidden=true"`
}
