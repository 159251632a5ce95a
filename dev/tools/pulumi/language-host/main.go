// Command language-host stands in for pulumi-language-nodejs, whose Go module is not available everywhere.
// It serves only what `up`, `preview`, `refresh` and `destroy` need, and leaves the real work to the Node SDK.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

type host struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	engineAddress string
}

func (*host) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

// GetRequiredPlugins names none: the engine loads a plugin when a resource first asks for it.
func (*host) GetRequiredPlugins(
	context.Context, *pulumirpc.GetRequiredPluginsRequest,
) (*pulumirpc.GetRequiredPluginsResponse, error) {
	return &pulumirpc.GetRequiredPluginsResponse{}, nil
}

func main() {
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, &host{engineAddress: os.Args[len(os.Args)-1]})

	socket, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		log.Fatal(err)
	}
	// The engine reads the port from the first line of output.
	fmt.Println(socket.Addr().(*net.TCPAddr).Port)
	if err := server.Serve(socket); err != nil {
		log.Fatal(err)
	}
}
