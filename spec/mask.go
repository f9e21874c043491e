package spec

// A Mask says which fields to hide, by name, and how. A name matches in any letter case and at any depth.
type Mask map[string]MaskAction

// A MaskAction is a way to hide a field.
type MaskAction string

// The values of a Mask.
const (
	MaskDrop MaskAction = "drop" // the field is removed
	MaskHash MaskAction = "hash" // its value is replaced by its HMAC-SHA256 with [Endpoint.MaskKey], in hexadecimal
)
