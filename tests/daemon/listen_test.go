// Getting an address, and keeping it.

package daemon

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

func TestSecondDaemonCannotTakeALiveAddress(t *testing.T) {
	for name, address := range map[string]string{"port": "127.0.0.1:0", "socket": tempSocket(t)} {
		t.Run(name, func(t *testing.T) {
			first := start(t, serveCommand(t, address, ""))
			second := fail(t, serveCommand(t, first.address, ""))
			wantText(t, second.stderr, "cannot listen on "+strings.TrimPrefix(first.address, "unix://"))
			wantEqual(t, "the first one's health", dial(t, first.address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
		})
	}
}

func TestDeadDaemonsSocketIsReplaced(t *testing.T) {
	address := tempSocket(t)
	path := strings.TrimPrefix(address, "unix://")
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	check(t, err)
	dead.SetUnlinkOnClose(false)
	check(t, dead.Close())

	d := start(t, serveCommand(t, address, ""))
	wantEqual(t, "health", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
}

func TestMoreConnectionsThanTheUsualLimitOnDescriptors(t *testing.T) {
	limited := []string{"--nofile=1024:4096"}
	d := start(t, command(t, "prlimit", append(limited, serveCommand(t, "127.0.0.1:0", withStatusPages).Args...)...))
	for range 1100 {
		connection, err := net.Dial("tcp", d.address)
		check(t, err)
		defer connection.Close()
	}
	wantEqual(t, "health", dial(t, d.address).health(t, ""), healthpb.HealthCheckResponse_SERVING)
	_, page := d.get(t, "/healthz")
	wantText(t, page, "ok")
}

func TestTakenStatusPortOnlyWarns(t *testing.T) {
	taken := serve(t, withStatusPages).httpAddress(t)
	d := serve(t, fmt.Sprintf("daemon.status_listen = %q", taken))
	wantText(t, d.log(t), "warning daemon.status_listen: cannot listen on "+taken)
	wantEqual(t, "health", d.health(t, ""), healthpb.HealthCheckResponse_SERVING)
}
