package spec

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
	// AuthType says which of the other fields apply.
	AuthType AuthType `json:"auth_type,omitempty"`
	// AccessKeyID names an access key: the user's own, or the temporary one of a role.
	AccessKeyID Secret `json:"aws_access_key_id,omitempty"`
	// SecretAccessKey is the secret of that key.
	SecretAccessKey Secret `json:"aws_secret_access_key,omitempty"`
	// SessionToken goes with a temporary key.
	SessionToken Secret `json:"aws_session_token,omitempty"`
	// RoleARN is the role of [AWSIAM].
	RoleARN string `json:"aws_role_arn,omitempty"`
	// RoleRegion is where STS is called to assume it.
	RoleRegion string `json:"aws_region,omitempty"`
}
