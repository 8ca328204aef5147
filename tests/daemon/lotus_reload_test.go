// A reload adds, changes and removes miners, and loses no call.

package daemon

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/sealer/sealtasks"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
)

func TestLotusReloadAddsTheFirstMinerAndThenAnother(t *testing.T) {
	north, south := twoTables(t)
	d, state := serve(t, withStatusPages), t.TempDir()
	wantEqual(t, "restarts asked for", strings.Count(d.reload(t, siteConfig(state, north)), "restart"), 0)
	north.wantJunkReturned(t, north.junkCommit2(t))
	w := north.awaitWorker(t, sealtasks.TTCommit2)

	d.reload(t, siteConfig(state, south, north))
	south.wantJunkReturned(t, south.junkCommit2(t))
	w.awaitSession(t, "") // A miner whose table is as it was notices nothing.
	wantText(t, d.reload(t, siteConfig(t.TempDir(), south, north)), "daemon.state_dir has changed, which takes a restart")
}

func TestLotusReloadReplacesATokenWhileCallsAreUnderWay(t *testing.T) {
	north, south := twoTables(t)
	d := serveSite(t, t.TempDir(), north, south)
	release := south.holdReturns()
	id := south.junkCommit2(t)
	w := south.awaitWorker(t, sealtasks.TTCommit2)
	south.change(func() { south.revoked = south.token(operatorToken) })
	release()
	d.awaitLog(t, `sealing for "south": not registered: .*refuses our token`)

	south.forgetWorkers()
	overwrite(t, south.apiInfoFile, south.apiInfo(south.token(minersToken)))
	d.hangUp(t)
	south.wantJunkReturned(t, id)
	wantEqual(t, "the worker's address", south.awaitWorker(t, sealtasks.TTCommit2).url, w.url)

	w = south.awaitWorker(t, sealtasks.TTCommit2)
	overwrite(t, south.apiInfoFile, "half a SECRET")
	wantText(t, d.hangUp(t), `for "south" cannot be set up`, "keeps its earlier settings", "was reloaded")
	w.awaitSession(t, "")
	south.wantJunkReturned(t, south.junkCommit2(t))
}

func TestLotusReloadLetsAChangedOrRemovedMinerFinish(t *testing.T) {
	skipSlowCaseIfShort(t)
	for _, change := range []string{"changed", "removed"} {
		t.Run(change, func(t *testing.T) {
			north, south := twoTables(t)
			state, s := t.TempDir(), newStoreOf(t, south.id, "window", window, 1, 0)
			d := serveSite(t, state, north, south)
			release := south.holdReturns()
			early := south.junkCommit2(t)
			sealer := south.awaitWorker(t, sealtasks.TTCommit2)

			asked, reloaded := make(chan struct{}, 100), make(chan struct{})
			south.attach(s, func(w http.ResponseWriter, r *http.Request, call vanillaCall) {
				asked <- struct{}{}
				<-reloaded
				s.serveUpstreams(w, r, call)
			})
			var late storiface.CallID
			var refusal error
			go func() {
				defer close(reloaded)
				<-asked
				if change == "changed" {
					south.roles = `["window_post"]`
					d.reload(t, siteConfig(state, north, south))
				} else {
					d.reload(t, siteConfig(state, north))
				}
				// The miner has not had its next heartbeat yet.
				late, refusal = sealer.SealCommit2(patient(t), storiface.SectorRef{ID: abi.SectorID{Miner: south.id}}, nil)
			}()
			south.wantWindowProof(t, s)
			<-reloaded
			check(t, refusal)
			session, _ := sealer.Session(patient(t))
			wantEqual(t, "the sealing worker is still enabled", session == sealer.session, false)

			release()
			south.wantJunkReturned(t, early)
			south.wantJunkReturned(t, late)
			wantEqual(t, "results that the other miner got", north.returnCount(), 0)
		})
	}
}

func TestLotusReloadClosesARemovedMinersPortAndFreesItsThreads(t *testing.T) {
	skipSlowCaseIfShort(t)
	north, south := twoTables(t)
	state := t.TempDir()
	d := serveSite(t, state, north, south)
	d.awaitRole(t, south, "window_post", 1)
	d.reload(t, siteConfig(state, north))
	wantEqual(t, "it is in the status", strings.Contains(succeed(t, d.tool(t, "status")), "south"), false)
	eventually(t, "its port closes", func() bool {
		connection, err := net.Dial("tcp", d.portOf(t, south))
		if err == nil {
			connection.Close()
		}
		return err != nil
	})

	threads := d.procStatus(t, "Threads")
	for i := range 20 {
		north.more = fmt.Sprintf("read_timeout = %d\nstores = [%q]", i+1, state)
		d.reload(t, siteConfig(state, north))
	}
	eventually(t, "the replaced workers have gone", func() bool { return d.procStatus(t, "Threads") < threads+10 })
}
