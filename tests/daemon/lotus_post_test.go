// WindowPoSt and WinningPoSt for Lotus, over sectors that upstream sealed.

package daemon

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
)

// lotusStore is a store with one partition's sectors, and upstream's request for a PoSt over them.
type lotusStore struct {
	path     string
	request  *request
	sectors  []storiface.PostSectorChallenge
	replicas []string
}

var sealProofs = map[abi.SectorSize]abi.RegisteredSealProof{
	2 << 10: abi.RegisteredSealProof_StackedDrg2KiBV1_1,
	8 << 20: abi.RegisteredSealProof_StackedDrg8MiBV1_1,
}

func newLotusStore(t *testing.T, kind, proofType string, sectors, updated int) *lotusStore {
	return newStoreOf(t, minerID, kind, proofType, sectors, updated)
}

func newStoreOf(t *testing.T, miner abi.ActorID, kind, proofType string, sectors, updated int) *lotusStore {
	s := &lotusStore{path: t.TempDir()}
	task := succeed(t, oracle(t, "store", kind, s.path, "--registered-proof", proofType, "--miner-id", miner.String(),
		"--sectors", strconv.Itoa(sectors), "--updated", strconv.Itoa(updated)))
	prefix := filepath.Join(t.TempDir(), "request")
	succeed(t, oracle(t, "vanilla", tempFile(t, "task.json", task), "-o", prefix))
	s.request = readRequest(t, prefix+"-0.json")
	check(t, os.WriteFile(filepath.Join(s.path, "sectorstore.json"), fmt.Appendf(nil, `{"ID": %q}`, s.path), 0o600))

	size, err := abi.RegisteredPoStProof(s.request.RegisteredProof).SectorSize()
	check(t, err)
	type replica struct {
		Number uint64   `json:"sector_id"`
		CommR  [32]byte `json:"comm_r"`
		Path   string   `json:"sealed_file"`
	}
	for _, r := range decode[struct{ Replicas []replica }](t, task).Replicas {
		s.replicas = append(s.replicas, r.Path)
		s.sectors = append(s.sectors, storiface.PostSectorChallenge{
			SealProof:    sealProofs[size],
			SectorNumber: abi.SectorNumber(r.Number),
			SealedCID:    replicaCID(t, r.CommR[:]),
			Challenge:    leavesOf(s.request.Randomness, size, r.Number, map[string]int{"window": 10, "winning": 66}[kind]),
			Update:       strings.Contains(r.Path, "/update/"),
		})
	}
	return s
}

func leavesOf(randomness []byte, size abi.SectorSize, sector uint64, count int) (leaves []uint64) {
	for i := range uint64(count) {
		digest := sha256.Sum256(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(slices.Clone(randomness), sector), i))
		leaves = append(leaves, binary.LittleEndian.Uint64(digest[:])%uint64(size/32))
	}
	return leaves
}

func (s *lotusStore) config() string {
	return fmt.Sprintf("read_timeout = '500ms'\nstores = [%q]", s.path)
}

func (s *lotusStore) place(number abi.SectorNumber) int {
	return slices.IndexFunc(s.sectors, func(c storiface.PostSectorChallenge) bool { return c.SectorNumber == number })
}

// serveUpstreams answers as the machine with the files would.
func (s *lotusStore) serveUpstreams(w http.ResponseWriter, _ *http.Request, call vanillaCall) {
	i := s.place(call.Sector.SectorNumber)
	if uint64(call.Miner) != s.request.MinerId || uint64(call.ProofType) != s.request.RegisteredProof || fmt.Sprint(call.Sector) != fmt.Sprint(s.sectors[i]) {
		http.Error(w, "it is not the miner's challenge", http.StatusInternalServerError)
		return
	}
	w.Write(s.request.VanillaProofs[i])
}

func failing(status int) storeAnswer {
	return func(w http.ResponseWriter, _ *http.Request, _ vanillaCall) { http.Error(w, "sector not found", status) }
}

func (m *miner) attach(s *lotusStore, remote storeAnswer) {
	m.change(func() {
		m.serveRemote = remote
		m.findSector = func(id abi.SectorID, types storiface.SectorFileType) ([]storiface.SectorStorageInfo, error) {
			wanted := storiface.FTSealed | storiface.FTCache
			if s.sectors[s.place(id.Number)].Update {
				wanted = storiface.FTUpdate | storiface.FTUpdateCache
			}
			if types != wanted {
				return nil, nil
			}
			base := "http://" + m.address
			return []storiface.SectorStorageInfo{
				{ID: "one without URLs"},
				{ID: storiface.ID(s.path), BaseURLs: []string{base + "/gone", base + "/remote"}},
			}, nil
		}
	})
}

func (m *miner) windowPoSt(t *testing.T, s *lotusStore) (storiface.WindowPoStResult, error) {
	return m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt).GenerateWindowPoSt(
		patient(t), abi.RegisteredPoStProof(s.request.RegisteredProof), m.id, s.sectors, 0, s.request.Randomness)
}

func (m *miner) wantWindowProof(t *testing.T, s *lotusStore) {
	t.Helper()
	result, err := m.windowPoSt(t, s)
	check(t, err)
	wantEqual(t, "skipped", len(result.Skipped), 0)
	wantEqual(t, "proof type", uint64(result.PoStProofs.PoStProof), s.request.RegisteredProof)
	succeed(t, verify(t, verifyArgs(t, s.request, result.PoStProofs.ProofBytes)...))
}

func (m *miner) wantSkipped(t *testing.T, s *lotusStore, places ...int) {
	t.Helper()
	result, err := m.windowPoSt(t, s)
	check(t, err)
	var want []abi.SectorID
	for _, place := range places {
		want = append(want, abi.SectorID{Miner: minerID, Number: s.sectors[place].SectorNumber})
	}
	wantEqual(t, "skipped", fmt.Sprint(result.Skipped), fmt.Sprint(want))
	wantEqual(t, "proof bytes", len(result.PoStProofs.ProofBytes), 0)
}

func TestLotusWindowPoStFromLocalStores(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "window", window, 2, 1)
	m.attach(s, failing(http.StatusInternalServerError))
	d := serveLotus(t, m, t.TempDir(), s.config())
	m.wantWindowProof(t, s)

	check(t, os.WriteFile(s.replicas[1], make([]byte, 2048), 0o600))
	m.wantSkipped(t, s, 1)
	d.awaitLog(t, `skips sector \d+: .*damaged.*sector not found`)

	// Opening a pipe that nobody writes to never returns, as with a dead NFS server.
	check(t, os.Remove(s.replicas[0]))
	check(t, syscall.Mkfifo(s.replicas[0], 0o600))
	m.wantSkipped(t, s, 0, 1)
	d.awaitLog(t, `skips sector \d+: .*no answer within 0.5 s`)
	wantEqual(t, "in the metrics", d.metric(t, "grotto_lotus_skipped_sectors_total"), 3)

	m.attach(s, s.serveUpstreams)
	m.wantWindowProof(t, s)
	check(t, d.cmd.Process.Signal(syscall.SIGTERM))
	wantEqual(t, "exit status with a read still hanging", d.awaitExit(t), 0)
}

func TestLotusWindowPoStSkipsOnlyForASectorsOwnFault(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "window", window, 2, 0)
	serveLotus(t, m, t.TempDir(), "read_timeout = '500ms'")
	first := func(answer storeAnswer) {
		m.attach(s, func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
			if s.place(call.Sector.SectorNumber) == 0 {
				answer(w, r, call)
			} else {
				s.serveUpstreams(w, r, call)
			}
		})
	}

	damaged := slices.Clone(s.request.VanillaProofs[0])
	damaged[200] ^= 1
	for _, unsound := range [][]byte{damaged, damaged[:100], s.request.VanillaProofs[1], make([]byte, 1<<20)} {
		first(func(w http.ResponseWriter, _ *http.Request, _ vanillaCall) { w.Write(unsound) })
		m.wantSkipped(t, s, 0)
	}

	first(failing(http.StatusUnauthorized))
	m.list(stores{storeAt("a", m.address)})
	_, err := m.windowPoSt(t, s)
	wantError(t, err, "refuses our token")

	first(func(http.ResponseWriter, *http.Request, vanillaCall) { <-t.Context().Done() })
	m.wantSkipped(t, s, 0)

	m.change(func() {
		m.findSector = func(abi.SectorID, storiface.SectorFileType) ([]storiface.SectorStorageInfo, error) {
			return nil, errors.New("its index is down")
		}
	})
	_, err = m.windowPoSt(t, s)
	wantError(t, err, "try again", "its index is down")

	m.attach(s, func(http.ResponseWriter, *http.Request, vanillaCall) { m.stop() })
	_, err = m.windowPoSt(t, s)
	wantError(t, err, "try again", "the miner at")
}

func TestLotusWinningPoStIsFinishedAfterSigterm(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "winning", winning, 1, 0)
	d := serveLotus(t, m, t.TempDir(), "")
	w := m.awaitWorker(t, sealtasks.TTGenerateWinningPoSt)
	const proofType = abi.RegisteredPoStProof_StackedDrgWinning2KiBV1

	m.attach(s, failing(http.StatusInternalServerError))
	_, err := w.GenerateWinningPoSt(patient(t), proofType, minerID, s.sectors, s.request.Randomness)
	wantError(t, err, fmt.Sprint("sector ", s.sectors[0].SectorNumber), "sector not found")

	m.attach(s, func(reply http.ResponseWriter, r *http.Request, call vanillaCall) {
		d.cmd.Process.Signal(syscall.SIGTERM)
		for err := error(nil); err == nil; {
			_, err = w.Session(r.Context())
		}
		s.serveUpstreams(reply, r, call)
	})
	proofs, err := w.GenerateWinningPoSt(patient(t), proofType, minerID, s.sectors, s.request.Randomness)
	check(t, err)
	succeed(t, verify(t, verifyArgs(t, s.request, proofs[0].ProofBytes)...))
	wantEqual(t, "exit status", d.awaitExit(t), 0)
}
