// A stand-in for lotus-miner. Its server, its permissions, its worker client and every type on the
// wire are Lotus's own; only the scheduling is left to the tests.

package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/filecoin-project/go-address"
	"github.com/filecoin-project/go-jsonrpc"
	"github.com/filecoin-project/go-jsonrpc/auth"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/api"
	lotusclient "github.com/filecoin-project/lotus/api/client"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	guuid "github.com/google/uuid"
)

const (
	minerID       = abi.ActorID(1000)
	operatorToken = "operator.SECRET"
	minersToken   = "miners.own.SECRET"
	readOnlyToken = "reader.SECRET"
)

type lotusWorker struct {
	api.Worker
	url     string
	session guuid.UUID
	info    storiface.WorkerInfo
}

type returned struct {
	proof []byte
	err   *storiface.CallError
}

// vanillaCall is what a store's /remote/vanilla/single is sent.
type vanillaCall struct {
	Miner     abi.ActorID
	Sector    storiface.PostSectorChallenge
	ProofType abi.RegisteredPoStProof
}

type miner struct {
	id         abi.ActorID
	tokenStart string // What sets its tokens apart from other miners'.
	address    string
	sectorSize abi.SectorSize
	server     *http.Server

	mu            sync.Mutex
	revoked       string // A token that it no longer takes.
	timesAskedWho int
	session       guuid.UUID
	workers       map[sealtasks.TaskType]*lotusWorker
	returns       map[storiface.CallID]returned
	onReturn      func() error
	findSector    func(abi.SectorID, storiface.SectorFileType) ([]storiface.SectorStorageInfo, error)
	serveRemote   func(http.ResponseWriter, *http.Request, vanillaCall)
}

func startMiner(t *testing.T) *miner { return startMinerWithID(t, minerID) }

func startMinerWithID(t *testing.T, id abi.ActorID) *miner {
	m := &miner{id: id, address: "127.0.0.1:0", sectorSize: 2 << 10, returns: map[storiface.CallID]returned{}}
	if id != minerID {
		m.tokenStart = fmt.Sprint(id, ".")
	}
	m.start(t)
	t.Cleanup(m.stop)
	return m
}

// start forgets the workers, as a real miner does, and keeps the address.
func (m *miner) start(t *testing.T) {
	m.change(func() { m.session, m.workers = guuid.New(), map[sealtasks.TaskType]*lotusWorker{} })
	rpc := jsonrpc.NewServer(jsonrpc.WithServerErrors(api.RPCErrors))
	rpc.Register("Filecoin", api.PermissionedStorMinerAPI(m.methods()))
	mux := http.NewServeMux()
	mux.Handle("/rpc/v0", rpc)
	mux.HandleFunc("POST /remote/vanilla/single", m.vanilla)

	listener, err := net.Listen("tcp", m.address)
	check(t, err)
	m.address = listener.Addr().String()
	m.server = &http.Server{Handler: &auth.Handler{Verify: m.rightsOf, Next: mux.ServeHTTP}}
	go m.server.Serve(listener)
}

func withRights(next http.Handler) http.Handler {
	return &auth.Handler{Verify: rightsOf, Next: next.ServeHTTP}
}

func (m *miner) stop() { m.server.Close() }

func (m *miner) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func locked[T any](m *miner, field *T) (value T) {
	m.change(func() { value = *field })
	return value
}

func (m *miner) apiInfo(token string) string {
	return fmt.Sprintf("MINER_API_INFO=%s:/ip4/%s/http", token, strings.Replace(m.address, ":", "/tcp/", 1))
}

func rightsOf(_ context.Context, token string) ([]auth.Permission, error) {
	switch token {
	case operatorToken, minersToken:
		return api.AllPermissions, nil
	case readOnlyToken:
		return []auth.Permission{api.PermRead}, nil
	}
	return nil, errors.New("JWT Verification failed")
}

// token is this miner's form of one of the three tokens, which no other miner takes.
func (m *miner) token(usual string) string { return m.tokenStart + usual }

func (m *miner) rightsOf(ctx context.Context, token string) ([]auth.Permission, error) {
	usual, isOurs := strings.CutPrefix(token, m.tokenStart)
	if !isOurs || token == locked(m, &m.revoked) {
		usual = ""
	}
	return rightsOf(ctx, usual)
}

func (m *miner) methods() *api.StorageMinerStruct {
	var all api.StorageMinerStruct
	common, own := &all.CommonStruct.Internal, &all.Internal
	common.AuthVerify = m.rightsOf
	common.Session = func(context.Context) (guuid.UUID, error) { return locked(m, &m.session), nil }
	common.Version = func(context.Context) (api.APIVersion, error) {
		return api.APIVersion{APIVersion: api.MinerAPIVersion0}, nil
	}
	own.ActorAddress = func(context.Context) (address.Address, error) {
		m.change(func() { m.timesAskedWho++ })
		return address.NewIDAddress(uint64(m.id))
	}
	own.ActorSectorSize = func(context.Context, address.Address) (abi.SectorSize, error) {
		return locked(m, &m.sectorSize), nil
	}
	own.WorkerConnect = m.connect
	own.StorageFindSector = func(_ context.Context, id abi.SectorID, types storiface.SectorFileType, _ abi.SectorSize, _ bool) ([]storiface.SectorStorageInfo, error) {
		return locked(m, &m.findSector)(id, types)
	}
	own.ReturnSealCommit2 = func(_ context.Context, id storiface.CallID, proof storiface.Proof, err *storiface.CallError) error {
		return m.take(id, returned{proof, err})
	}
	own.ReturnProveReplicaUpdate2 = func(_ context.Context, id storiface.CallID, proof storiface.ReplicaUpdateProof, err *storiface.CallError) error {
		return m.take(id, returned{proof, err})
	}
	return &all
}

func dialWorker(url, token string) (api.Worker, error) {
	worker, _, err := lotusclient.NewWorkerRPCV0(context.Background(), url, http.Header{"Authorization": {"Bearer " + token}})
	return worker, err
}

func (m *miner) connect(ctx context.Context, url string) (err error) {
	w := &lotusWorker{url: url}
	if w.Worker, err = dialWorker(url, m.token(minersToken)); err != nil {
		return err
	}
	if version, err := w.Version(ctx); err != nil || !version.EqMajorMinor(api.WorkerAPIVersion0) {
		return fmt.Errorf("worker API version %s: %w", version, err)
	}
	if w.session, err = w.Session(ctx); err != nil {
		return err
	}
	if w.info, err = w.Info(ctx); err != nil {
		return err
	}
	tasks, err := w.TaskTypes(ctx)
	m.change(func() {
		for task := range tasks {
			m.workers[task] = w
		}
	})
	return err
}

func (m *miner) take(id storiface.CallID, result returned) (err error) {
	m.change(func() {
		if m.onReturn != nil {
			err = m.onReturn()
		}
		if err == nil {
			m.returns[id] = result
		}
	})
	return err
}

func (m *miner) vanilla(w http.ResponseWriter, r *http.Request) {
	var call vanillaCall
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil || !auth.HasPerm(r.Context(), nil, api.PermAdmin) {
		http.Error(w, fmt.Sprint("a bad call: ", err), http.StatusInternalServerError)
		return
	}
	locked(m, &m.serveRemote)(w, r, call)
}

func (m *miner) awaitWorker(t *testing.T, task sealtasks.TaskType) (w *lotusWorker) {
	t.Helper()
	eventually(t, "a worker takes "+string(task), func() bool {
		m.change(func() { w = m.workers[task] })
		return w != nil
	})
	return w
}

func (m *miner) awaitReturn(t *testing.T, id storiface.CallID) (result returned) {
	t.Helper()
	eventually(t, "the call is returned", func() (found bool) {
		m.change(func() { result, found = m.returns[id] })
		return found
	})
	return result
}

// lotusConfig has the sealing role and both PoSt roles. `more` goes into the [lotus] table.
func lotusConfig(stateDir, more string) string {
	return fmt.Sprintf(`%sdaemon.state_dir = %q
		[lotus]
		listen = "127.0.0.1:0"
		roles = ["sealing", "window_post", "winning_post"]
		%s`, withStatusPages, stateDir, more)
}

func withEnv(cmd *exec.Cmd, variable string) *exec.Cmd {
	cmd.Env = append(os.Environ(), variable)
	return cmd
}

// workFor starts a daemon, which must never log a token.
func workFor(t *testing.T, m *miner, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := start(t, withEnv(cmd, m.apiInfo(operatorToken)))
	t.Cleanup(func() { wantNoToken(t, d.log(t)) })
	return d
}

func serveLotus(t *testing.T, m *miner, stateDir, more string) *daemon {
	t.Helper()
	return workFor(t, m, serveCommand(t, "127.0.0.1:0", lotusConfig(stateDir, more)))
}

func serveLotusFrom(t *testing.T, m *miner, keys string) *daemon {
	t.Helper()
	cmd := serveCommand(t, "127.0.0.1:0", lotusConfig(t.TempDir(), ""))
	cmd.Args[5] = keys
	return workFor(t, m, cmd)
}

func wantNoToken(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "SECRET") {
		t.Errorf("a token is in:\n%s", text)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantText(t, fmt.Sprint(err), parts...)
}
