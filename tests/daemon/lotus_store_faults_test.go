// A sector is skipped only as a last resort, whatever its stores do.

package daemon

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	guuid "github.com/google/uuid"
)

type storeAnswer = func(http.ResponseWriter, *http.Request, vanillaCall)

func hanging(_ http.ResponseWriter, r *http.Request, _ vanillaCall) { <-r.Context().Done() }

func saying(status int, text string) storeAnswer {
	return func(w http.ResponseWriter, _ *http.Request, _ vanillaCall) { http.Error(w, text, status) }
}

func resetting(w http.ResponseWriter, _ *http.Request, _ vanillaCall) {
	if conn, _, err := w.(http.Hijacker).Hijack(); err == nil {
		conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	}
}

func breakingOff(w http.ResponseWriter, _ *http.Request, _ vanillaCall) {
	w.Header().Set("Content-Length", "5000")
	w.Write(make([]byte, 100))
}

// inTurn gives each sector these answers, and the last one from then on.
func inTurn(answers ...storeAnswer) storeAnswer {
	var counts sync.Map
	return func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
		count, _ := counts.LoadOrStore(call.Sector.SectorNumber, new(atomic.Int64))
		answers[min(int(count.(*atomic.Int64).Add(1)), len(answers))-1](w, r, call)
	}
}

// storeServer is a machine with a store, apart from the miner's.
type storeServer struct {
	address string
	handler http.Handler
	mu      sync.Mutex
	server  *http.Server
	outages sync.WaitGroup
}

func startStore(t *testing.T, answer storeAnswer) *storeServer {
	s := &storeServer{address: "127.0.0.1:0", handler: storeHandler(answer)}
	s.address = s.listen(t)
	t.Cleanup(func() {
		s.outages.Wait()
		s.server.Close()
	})
	return s
}

func storeHandler(answer storeAnswer) http.Handler {
	return withRights(http.HandlerFunc((&miner{serveRemote: answer}).vanilla))
}

func (s *storeServer) listen(t *testing.T) string {
	var listener net.Listener
	eventually(t, "the store's port is free", func() bool {
		var err error
		listener, err = net.Listen("tcp", s.address)
		return err == nil
	})
	s.server = &http.Server{Handler: s.handler}
	go s.server.Serve(listener)
	return listener.Addr().String()
}

// restart breaks every connection, and refuses new ones for a while.
func (s *storeServer) restart(t *testing.T, outage time.Duration) {
	s.mu.Lock()
	s.server.Close()
	s.outages.Go(func() {
		defer s.mu.Unlock()
		time.Sleep(outage)
		s.listen(t)
	})
}

func storeAt(id string, addresses ...string) (store storiface.SectorStorageInfo) {
	store.ID = storiface.ID(id)
	for _, address := range addresses {
		store.BaseURLs = append(store.BaseURLs, "http://"+address+"/remote")
	}
	return store
}

// list has the miner give these lists of stores for each sector, and the last one from then on.
func (m *miner) list(lists ...[]storiface.SectorStorageInfo) {
	counts := map[abi.SectorID]int{}
	m.change(func() {
		m.findSector = func(id abi.SectorID, _ storiface.SectorFileType) (stores []storiface.SectorStorageInfo, _ error) {
			m.change(func() {
				stores = lists[min(counts[id], len(lists)-1)]
				counts[id]++
			})
			return stores, nil
		}
	})
}

type stores = []storiface.SectorStorageInfo

func TestLotusWindowPoStOutlastsAStoresPassingFaults(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "window", window, 2, 0)
	d := serveLotus(t, m, t.TempDir(), "read_timeout = '1s'")
	// With the second sector damaged, a call shows that it has read the first without making a proof.
	s.request.VanillaProofs[1][200] ^= 1
	serving := func(answers ...storeAnswer) string { return startStore(t, inTurn(answers...)).address }
	good, stale, lacking := serving(s.serveUpstreams), serving(failing(401)), serving(failing(500))
	redirecting := func(address string) string {
		server := httptest.NewServer(http.RedirectHandler("http://"+address+"/moved", http.StatusPermanentRedirect))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	slow := func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
		time.Sleep(1200 * time.Millisecond)
		s.serveUpstreams(w, r, call)
	}
	diskError := saying(500, "Input/output error (os error 5)")

	for name, lists := range map[string][]stores{
		"busy":                  {{storeAt("a", serving(saying(503, "busy"), s.serveUpstreams))}},
		"a failing disk":        {{storeAt("b", serving(diskError, diskError, diskError, diskError, s.serveUpstreams))}},
		"slower than the limit": {{storeAt("c", serving(slow))}},
		"a redirect":            {{storeAt("d", redirecting(good))}},
		"a stale address":       {{storeAt("e", stale, good)}},
		"moved during the read": {{storeAt("f", lacking)}, {storeAt("g", good)}},
		"not yet attached anew": {nil, nil, nil, {storeAt("g", good)}},
	} {
		t.Run(name, func(t *testing.T) {
			m.list(lists...)
			m.wantSkipped(t, s, 1)
		})
	}
	d.awaitLog(t, `read 1 sector\(s\) only after a fault.*HTTP status 503`)

	m.list(stores{storeAt("a", stale, lacking)})
	m.wantSkipped(t, s, 0, 1)
	d.awaitLog(t, `skips sector \d+: .*HTTP status 401.*HTTP status 500`)

	for cause, list := range map[string]stores{
		"refuses our token": {storeAt("a", stale), storeAt("b", lacking)},
		"miner restarted": {storeAt("a", serving(func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
			m.change(func() { m.session = guuid.New() })
			failing(500)(w, r, call)
		}))},
	} {
		m.list(list)
		_, err := m.windowPoSt(t, s)
		wantError(t, err, "try again", cause)
	}
}

func TestLotusTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "window", window, 1, 0)
	serveLotus(t, m, t.TempDir(), "read_timeout = '1s'")
	var token atomic.Value
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token.Store(r.Header.Get("Authorization"))
		w.Write(s.request.VanillaProofs[0])
	}))
	defer other.Close()
	m.attach(s, func(w http.ResponseWriter, r *http.Request, _ vanillaCall) {
		http.Redirect(w, r, strings.Replace(other.URL, "127.0.0.1", "localhost", 1), http.StatusTemporaryRedirect)
	})
	m.wantWindowProof(t, s)
	wantEqual(t, "what the other host was sent", token.Load(), "")
}

func TestLotusWinningPoStDoesNotWaitForACopyThatHangs(t *testing.T) {
	m, s := startMiner(t), newLotusStore(t, "winning", winning, 1, 0)
	// A call that waited for the limit would outlast the test's patience.
	serveLotus(t, m, t.TempDir(), "read_timeout = '10m'")
	m.list(stores{storeAt("a", startStore(t, hanging).address), storeAt("b", startStore(t, s.serveUpstreams).address)})
	proofs, err := m.awaitWorker(t, sealtasks.TTGenerateWinningPoSt).GenerateWinningPoSt(
		patient(t), abi.RegisteredPoStProof_StackedDrgWinning2KiBV1, minerID, s.sectors, s.request.Randomness)
	check(t, err)
	succeed(t, verify(t, verifyArgs(t, s.request, proofs[0].ProofBytes)...))
}

// Each round has one to three stores. Each of their sectors meets up to two faults, and is then
// served, or is lost there for good. The first sector is never lost in the last store, so that
// every round has a sound sector to keep.
func TestLotusRandomStoreFaultsCostNoSoundSector(t *testing.T) {
	const limit, longest = time.Second, 20 * time.Second
	m, s := startMiner(t), newLotusStore(t, "window", window, 2, 0)
	serveLotus(t, m, t.TempDir(), fmt.Sprintf("read_timeout = '%s'", limit))
	m.awaitWorker(t, sealtasks.TTGenerateWindowPoSt)
	passing := []storeAnswer{hanging, resetting, breakingOff, failing(500), failing(401), saying(500, "too many open files"),
		saying(502, "bad gateway"), saying(429, "slow down"), saying(200, "<html>maintenance</html>")}
	lasting := []storeAnswer{hanging, resetting, failing(500), saying(503, "busy")}

	rounds := 60
	if testing.Short() {
		rounds = 3
	}
	for seed := range uint64(rounds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var list stores
			var servers []*storeServer
			var readingEnded atomic.Pointer[time.Time]
			noteReading := func() {
				now := time.Now()
				readingEnded.Store(&now)
			}
			isSound := make([]bool, len(s.sectors))
			for left := 1 + random.IntN(3); left > 0; left-- {
				scripts := make([]storeAnswer, len(s.sectors))
				for place := range scripts {
					var answers []storeAnswer
					for range random.IntN(3) {
						answers = append(answers, passing[random.IntN(len(passing))])
					}
					last := lasting[random.IntN(len(lasting))]
					if random.IntN(2) == 0 || (place == 0 && left == 1) {
						last, isSound[place] = s.serveUpstreams, true
					}
					scripts[place] = inTurn(append(answers, last)...)
				}
				servers = append(servers, startStore(t, func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
					noteReading()
					scripts[s.place(call.Sector.SectorNumber)](w, r, call)
				}))
				list = append(list, storeAt(fmt.Sprint(seed, "-", left), servers[len(servers)-1].address))
			}
			m.list(list)
			restarted, delay, outage := servers[random.IntN(len(servers))], random.Int64N(int64(limit/2)), random.Int64N(int64(limit))
			restarted.outages.Go(func() {
				time.Sleep(time.Duration(delay))
				restarted.restart(t, time.Duration(outage))
			})

			// The budget is for reading, so it does not cover the proof that follows on a busy CPU.
			start := time.Now()
			readingEnded.Store(&start)
			if isSound[1] {
				m.wantWindowProof(t, s)
			} else {
				m.wantSkipped(t, s, 1)
				noteReading()
			}
			wantEqual(t, "it read within its budget", readingEnded.Load().Sub(start) < longest, true)
		})
	}
}
