// Package columns extracts typed columns from documents, for destinations that store tables.
package columns

// A Spec declares one column. In a configuration file, its type alone may stand for it.
type Spec struct {
	Type string `json:"type"           jsonschema:"title=Type,example=string" jsonschema_description:"One of string, integer, double, decimal(P,S), boolean, timestamp and json."`
	From string `json:"from,omitempty" jsonschema:"title=Source Field,example=.address.country" jsonschema_description:"The path of the value in your document. The default is the field with the column's name."`
}
