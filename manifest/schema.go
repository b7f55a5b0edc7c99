package manifest

import _ "embed"

// Schema is the JSON Schema of a manifest, for editors.
//
//go:embed shaderbuild.schema.json
var Schema string
