// Command kubernetes-plugin stands in for the main package of pulumi-resource-kubernetes, which cannot be built from
// the Go module: it embeds generated files that are not published.
package main

import (
	_ "embed"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

// The recipe copies this file from the module.
//
//go:embed schema.json
var packageSchema []byte

func main() {
	var noTerraformMapping []byte
	provider.Serve("kubernetes", version.Version, packageSchema, noTerraformMapping)
}
