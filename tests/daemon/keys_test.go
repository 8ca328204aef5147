// Loading and evicting keys, and what the daemon says about the ones it lacks.

package daemon

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

func TestPreloadAndEvict(t *testing.T) {
	d := serve(t, "")
	wantEqual(t, "keys at start-up", d.loadedKeys(t), "")
	wantEqual(t, "was_loaded at start-up", d.evict(t, "wpost-2k").WasLoaded, false)

	wantEqual(t, "already_loaded", d.preload(t, "wpost-2k").AlreadyLoaded, false)
	again := d.preload(t, "wpost-2k")
	wantEqual(t, "already_loaded the second time", again.AlreadyLoaded, true)
	wantEqual(t, "load_time_ms the second time", again.LoadTimeMs, 0)
	if keys := d.loadedKeys(t); keys != "wpost-2k" {
		t.Fatalf("got the keys %q, want wpost-2k", keys)
	}

	before := d.status(t)
	evicted := d.evict(t, "wpost-2k")
	wantEqual(t, "was_loaded", evicted.WasLoaded, true)
	wantEqual(t, "freed_bytes", evicted.FreedBytes, before.LoadedSrs[0].SizeBytes)
	wantEqual(t, "memory given back", before.PinnedMemoryBytes-d.status(t).PinnedMemoryBytes, evicted.FreedBytes)
	wantEqual(t, "keys after eviction", d.loadedKeys(t), "")

	r := sample(t, "wpost-2k", "on demand")
	wantProof(t, r, d.prove(t, r))
	wantEqual(t, "keys after a proof", d.loadedKeys(t), "wpost-2k")
	wantEqual(t, "proofs completed, of which a preload is not one", d.status(t).TotalProofsCompleted, 1)
}

func TestKeyInUseIsNotEvicted(t *testing.T) {
	d := serve(t, "")
	d.submit(t, slowJob(t, "sealing"))
	d.awaitStart(t)

	_, err := d.EvictSRS(patient(t), &pb.EvictSrsRequest{CircuitId: "porep-2k"})
	wantCode(t, err, codes.ResourceExhausted, "try again: ", "porep-2k")
	wantEqual(t, "load", load(d.status(t)), 1)
}

func TestConfiguredPreload(t *testing.T) {
	d := serve(t, `srs.preload = ["wpost-512m", "wpost-2k"]`)
	wantText(t, d.awaitLog(t, `cannot preload wpost-512m: .*\n`)[0], ".params: missing")
	d.awaitLog(t, `preloaded wpost-2k|cannot preload wpost-2k`)
	wantEqual(t, "keys", d.loadedKeys(t), "wpost-2k")

	got := d.prove(t, sample(t, "wpost-2k", "first"))
	wantStatus(t, got, pb.AwaitProofResponse_COMPLETED)
	wantEqual(t, "srs_load_ms", got.SrsLoadMs, 0)
}

func TestStartUpSaysWhatCanBeServed(t *testing.T) {
	log := serve(t, "").log(t)
	for _, kind := range []string{"porep", "snap", "wpost", "winning"} {
		wantLines(t, log, `.* can serve .*`+kind+`-2k.* from .*`)
		wantLines(t, log, `.* cannot serve `+kind+`-32g: v28-.*\.params is missing`)
	}
	wantText(t, log, "development keys are allowed", "no GPU is in use", "--cpu or gpus.enabled")
}

func TestUnusableKeysFailTheProofAndNotTheDaemon(t *testing.T) {
	for _, c := range []struct{ name, dir, reason string }{
		{"missing", t.TempDir(), "missing"},
		{"development keys without --dev-params", keyDir, "not the official wpost-2k key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := start(t, command(t, grotto, "serve", "--cpu", "--params-dir", c.dir, "--listen", "127.0.0.1:0"))
			wantLines(t, d.log(t), `.* cannot serve wpost-2k: .*`+c.reason+`.*`, `.* warning no circuit can be served.*`)
			wantFailure(t, d.prove(t, sample(t, "wpost-2k", "")), "bad parameter file: ", c.reason)
			_, err := d.PreloadSRS(patient(t), &pb.PreloadSrsRequest{CircuitId: "wpost-2k"})
			wantCode(t, err, codes.FailedPrecondition, c.reason)
		})
	}
}

func TestAFileThatChangesUnderTheDaemon(t *testing.T) {
	dir := t.TempDir()
	succeed(t, command(t, grotto, "params", "generate", "wpost-2k", "--cpu", "--params-dir", dir))
	paths, err := filepath.Glob(filepath.Join(dir, "*.params"))
	check(t, err)
	path, sound := paths[0], readFile(t, paths[0])
	d := start(t, command(t, grotto, "serve", "--cpu", "--dev-params", "--params-dir", dir, "--listen", "127.0.0.1:0"))
	r := sample(t, "wpost-2k", "")
	d.preload(t, "wpost-2k")

	check(t, os.Truncate(path, int64(len(sound)/2)))
	wantStatus(t, d.prove(t, r), pb.AwaitProofResponse_COMPLETED) // It was loaded whole.
	d.evict(t, "wpost-2k")
	wantFailure(t, d.prove(t, r), "bad parameter file: ", path, "truncated")

	replace := func(contents string) {
		check(t, os.WriteFile(path+".new", []byte(contents), 0o600))
		check(t, os.Rename(path+".new", path))
	}
	replace(sound[:len(sound)-1] + string([]byte{sound[len(sound)-1] ^ 1}))
	wantFailure(t, d.prove(t, r), "bad parameter file: ", path, "section b_g2, point ")
	replace(sound)
	wantStatus(t, d.prove(t, r), pb.AwaitProofResponse_COMPLETED)
}

// No retry will help, and more memory would not either.
func TestMissingKeyIsNotBlamedOnMemory(t *testing.T) {
	d := serve(t, `memory.total_budget = "8GiB"`)
	_, err := d.PreloadSRS(patient(t), &pb.PreloadSrsRequest{CircuitId: "wpost-32g"})
	wantCode(t, err, codes.FailedPrecondition, ".params: missing")
}
