// A real daemon on pretend cards, whose work a test can hold up. See tests/support/pretend_daemon.cpp.

package daemon

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

type heldDaemon struct {
	*daemon
	orders io.Writer
}

func servePretending(t *testing.T, cards int, config string, orders ...string) *heldDaemon {
	t.Helper()
	const common = `daemon.listen = "127.0.0.1:0"` + "\n"
	args := []string{tempFile(t, "grotto.toml", common+config), fmt.Sprint(cards)}
	cmd := command(t, filepath.Join(os.Getenv("GROTTO_BUILD"), "bin", "pretend_daemon"), append(args, orders...)...)
	input, err := cmd.StdinPipe()
	check(t, err)
	return &heldDaemon{start(t, cmd), input}
}

func (d *heldDaemon) order(t *testing.T, order string) {
	t.Helper()
	_, err := fmt.Fprintln(d.orders, order)
	check(t, err)
	d.awaitLog(t, "obeyed: "+regexp.QuoteMeta(order)+"\n")
}

// pretendPoRep is for a sector of f01000. Its steps are named by the sector's number.
func pretendPoRep(sector, partitions int) *request {
	return &request{
		ProofKind: pb.ProofKind_POREP_SEAL_COMMIT, RequestId: fmt.Sprint("seal-", sector),
		MinerId: 1000, SectorNumber: uint64(sector), PartitionIndex: uint32(partitions),
	}
}
