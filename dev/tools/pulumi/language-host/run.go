package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// The SDK exits with this code once it has reported the program's error itself.
const exitAfterReporting = 32

func (h *host) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	runner, err := findRunner(ctx, request.Info.ProgramDirectory)
	if err != nil {
		return &pulumirpc.RunResponse{Error: "cannot find @pulumi/pulumi: run `npm ci`"}, nil
	}
	settings, err := environment(request)
	if err != nil {
		return nil, err
	}

	node := exec.CommandContext(ctx, "node", h.arguments(runner, request)...)
	node.Env = append(os.Environ(), settings...)
	node.Stdout = os.Stdout
	node.Stderr = os.Stderr
	switch err := node.Run(); {
	case err == nil:
		return &pulumirpc.RunResponse{}, nil
	case node.ProcessState.ExitCode() == exitAfterReporting:
		return &pulumirpc.RunResponse{Bail: true}, nil
	default:
		return &pulumirpc.RunResponse{Error: "the program failed: " + err.Error()}, nil
	}
}

func findRunner(ctx context.Context, directory string) (string, error) {
	resolve := exec.CommandContext(ctx, "node", "--print", `require.resolve("@pulumi/pulumi/cmd/run")`)
	resolve.Dir = directory
	path, err := resolve.Output()
	return strings.TrimSpace(string(path)), err
}

func (h *host) arguments(runner string, request *pulumirpc.RunRequest) []string {
	nodeArguments, _ := request.Info.Options.AsMap()["nodeargs"].(string)
	arguments := append(strings.Fields(nodeArguments), runner,
		"--engine", h.engineAddress,
		"--monitor", request.MonitorAddress,
		"--organization", request.Organization,
		"--project", request.Project,
		"--stack", request.Stack,
		"--root-directory", request.Info.RootDirectory,
		"--pwd", request.Info.ProgramDirectory,
		"--parallel", fmt.Sprint(request.Parallel),
	)
	if request.DryRun {
		arguments = append(arguments, "--dry-run")
	}
	return append(arguments, request.Info.EntryPoint)
}

func environment(request *pulumirpc.RunRequest) ([]string, error) {
	var settings []string
	// An unset variable means none, while the SDK cannot take the `null` that Go writes for an empty collection.
	for name, value := range map[string]any{
		"PULUMI_CONFIG":             request.Config,
		"PULUMI_CONFIG_SECRET_KEYS": request.ConfigSecretKeys,
	} {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if string(text) != "null" {
			settings = append(settings, name+"="+string(text))
		}
	}

	options := request.Info.Options.AsMap()
	if options["typescript"] != false {
		settings = append(settings, "PULUMI_NODEJS_TYPESCRIPT=true")
	}
	if path, ok := options["tsconfig"].(string); ok {
		settings = append(settings, "PULUMI_NODEJS_TSCONFIG_PATH="+path)
	}
	return settings, nil
}
