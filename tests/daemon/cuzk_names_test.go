// The binary under the names of cuzk's programs.

package daemon

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func namedAs(t *testing.T, name string, args ...string) *exec.Cmd {
	link := filepath.Join(t.TempDir(), name)
	check(t, os.Symlink(grotto, link))
	return command(t, link, args...)
}

// cuzkConfig says in the file what the other tests say with flags that cuzk does not have.
func cuzkConfig(t *testing.T, more string) string {
	return tempFile(t, "cuzk.toml",
		fmt.Sprintf("srs.param_cache = %q\nsrs.dev_params = true\ngpus.enabled = false\n%s", keyDir, more))
}

// vanillaFlags names a PoSt request as cuzk-bench's users do: the proof type is left at 0.
func vanillaFlags(t *testing.T, r *request) []string {
	blobs, err := json.Marshal(r.VanillaProofs)
	check(t, err)
	return []string{"--vanilla", tempFile(t, "vanilla.json", string(blobs)), "--randomness", hex.EncodeToString(r.Randomness)}
}

func TestAsCuzkDaemon(t *testing.T) {
	for _, name := range []string{"cuzk", "cuzk-daemon"} {
		t.Run(name, func(t *testing.T) {
			address := tempSocket(t)
			config := cuzkConfig(t, fmt.Sprintf("daemon.listen = %q\nlogging.level = 'error'", tempSocket(t)))
			d := start(t, namedAs(t, name, "-c", config, "-l", address, "--log-level", "info"))
			wantText(t, d.log(t), "cuzk-daemon ready, serving on "+address+"\n")
			wantEqual(t, "already_loaded", d.preload(t, "wpost-2k").AlreadyLoaded, false)
			check(t, d.cmd.Process.Signal(syscall.SIGINT))
			wantEqual(t, "exit code", d.awaitExit(t), 0)
		})
	}

	t.Run("RUST_LOG overrides the file", func(t *testing.T) {
		cmd := namedAs(t, "cuzk", "-c", cuzkConfig(t, "logging.level = 'error'"), "-l", tempSocket(t))
		cmd.Env = append(os.Environ(), "RUST_LOG=info,cuzk_core=debug")
		wantText(t, start(t, cmd).log(t), " info ")
	})

	t.Run("no RUST_LOG stops it", func(t *testing.T) {
		for _, filter := range []string{"cuzk_core", "", "h2=loud", "=,=", "tower[span{a=1}]=debug,info", "\xff"} {
			cmd := namedAs(t, "cuzk", "-c", cuzkConfig(t, ""), "-l", tempSocket(t))
			cmd.Env = append(os.Environ(), "RUST_LOG="+filter, "RAYON_NUM_THREADS=4")
			wantText(t, start(t, cmd).log(t), "RAYON_NUM_THREADS is ignored: synthesis.threads")
		}
	})

	t.Run("only TIMELINE lines go to standard error", func(t *testing.T) {
		cmd := namedAs(t, "cuzk", "-c", cuzkConfig(t, "logging.timeline = true"), "-l", tempSocket(t))
		var stderr strings.Builder
		cmd.Stderr = &stderr
		d := start(t, cmd)
		succeed(t, d.tool(t, "bench", "single", "-t", "wpost", "--size", "2k"))
		check(t, d.cmd.Process.Signal(syscall.SIGTERM))
		d.awaitExit(t)
		wantEqual(t, "standard error is TIMELINE lines", regexp.MustCompile(`^(TIMELINE,.*\n)+$`).MatchString(stderr.String()), true)
		wantEqual(t, "TIMELINE in the log", strings.Contains(d.log(t), "TIMELINE"), false)
	})

	t.Run("a missing file means the defaults", func(t *testing.T) {
		absent := filepath.Join(t.TempDir(), "absent.toml")
		d := start(t, namedAs(t, "cuzk", "-c", absent, "-l", tempSocket(t), "--cpu", "--params-dir", t.TempDir()))
		wantText(t, d.log(t), absent+" does not exist")
	})
}

func TestAsCuzkBench(t *testing.T) {
	d := serve(t, "")
	bench := func(t *testing.T, args ...string) *exec.Cmd {
		return namedAs(t, "cuzk-bench", append([]string{"-a", "http://" + d.address, "--log-level", "warn"}, args...)...)
	}
	post := challenged(t, "window", window, sectorsPerPartition)[0]
	const seconds = `\d+\.\ds`

	t.Run("preload", func(t *testing.T) {
		d.evict(t, "wpost-2k")
		wantLines(t, succeed(t, bench(t, "preload", "-c", "wpost-2k")), `wpost-2k loaded in \d+ ms`)
		wantLines(t, succeed(t, bench(t, "preload", "--circuit-id", "wpost-2k")), `wpost-2k already loaded`)
	})

	t.Run("single", func(t *testing.T) {
		out := succeed(t, bench(t, append([]string{"single", "--type", "Window-PoSt"}, vanillaFlags(t, post)...)...))
		wantLines(t, out,
			`=== Proof Result ===`,
			`status:    COMPLETED`,
			`job_id:    `+uuid,
			`timings:   total=\d+ ms \(queue=\d+ ms, srs=\d+ ms, synth=\d+ ms, gpu=\d+ ms\)`,
			`wall time: \d+ ms`,
			`proof:     192 bytes \(hex: [0-9a-f]{384}\)`)
		proof, err := hex.DecodeString(regexp.MustCompile(`[0-9a-f]{384}`).FindString(out))
		check(t, err)
		succeed(t, verify(t, verifyArgs(t, post, proof)...))
	})

	t.Run("single with a file from grotto sample", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "request.json")
		succeed(t, command(t, grotto, "sample", "wpost-2k", "-o", path))
		wantLines(t, succeed(t, bench(t, "single", "-t", "wpost", "--vanilla", path)), `status:    COMPLETED`)
		wantText(t, fail(t, bench(t, "single", "-t", "snap", "--vanilla", path)).stderr, "the file holds a wpost request")
		wantText(t, fail(t, bench(t, "single", "--vanilla", tempFile(t, "v.json", `["AA==",]`))).stderr, "line 1, column 9")
	})

	t.Run("single takes the miner and the sector from a C1 file", func(t *testing.T) {
		var wrapper map[string]any
		check(t, json.Unmarshal(sample(t, "porep-2k", "").VanillaProof, &wrapper))
		wrapper["Miner"], wrapper["SectorNum"] = "f0123456", 77
		text, err := json.Marshal(wrapper)
		check(t, err)
		single := []string{"single", "--c1", tempFile(t, "c1.json", string(text))}
		wantText(t, fail(t, bench(t, single...)).stdout, "miner 123456 and sector 77 ")
		wantText(t, fail(t, bench(t, append(single, "--miner-id", "f05")...)).stdout, "miner 5 and sector 77 ")
	})

	t.Run("single that fails", func(t *testing.T) {
		out := fail(t, bench(t, "single", "-t", "porep", "--c1", tempFile(t, "c1.json", "{}")))
		wantLines(t, out.stdout, `=== Proof Result ===`, `status:    FAILED`, `job_id:    `+uuid, `error:     invalid input: .+`)
	})

	t.Run("batch", func(t *testing.T) {
		args := []string{"batch", "-t", "wpost", "--registered-proof", window, "-c", "2", "-j", "2"}
		wantLines(t, succeed(t, bench(t, append(args, vanillaFlags(t, post)...)...)),
			`=== Batch Benchmark ===`,
			`proof type:  wpost`,
			`count:       2`,
			`concurrency: 2`,
			`  \[1/2\] COMPLETED — `+seconds+` \(prove=\d+ ms, queue=\d+ ms\)`,
			`  \[2/2\] COMPLETED — `+seconds+` \(prove=\d+ ms, queue=\d+ ms\)`,
			`=== Batch Summary ===`,
			`total time:    `+seconds,
			`completed:     2`,
			`failed:        0`,
			`wall time:     avg=`+seconds+` min=`+seconds+` max=`+seconds,
			`prove time:    avg=`+seconds+` min=`+seconds+` max=`+seconds,
			`throughput:    \d+\.\d{3} proofs/min \(`+seconds+`/proof\)`,
			// What follows is Grotto's own.
			`steady state:  \d+\.\d+s/proof`,
			`latency:       p50=.+ p90=.+ p99=.+`,
			`GPU busy:      \d+\.\d%`,
			`peak memory:   \d.+`)
	})

	t.Run("metrics", func(t *testing.T) {
		const series = "cuzk_proofs_completed_total"
		wantEqual(t, series, metricIn(t, succeed(t, bench(t, "metrics")), series), d.metric(t, series))
	})

	t.Run("status", func(t *testing.T) {
		d.preload(t, "wpost-2k")
		d.submit(t, slowJob(t, "sealing"))
		s := d.status(t)
		wantLines(t, succeed(t, bench(t, "status")),
			`=== cuzk daemon status ===`,
			`uptime:           \d+s`,
			fmt.Sprint(`proofs completed: `, s.TotalProofsCompleted),
			fmt.Sprint(`proofs failed:    `, s.TotalProofsFailed),
			`pinned memory:    \d+ / \d+ bytes`,
			`GPUs:`,
			`  \[0\] .+ — \d+ MiB / \d+ MiB VRAM — (idle|proving porep-c2 \(sealing\))`,
			`Loaded SRS:`,
			`  wpost-2k \(tier=0, size=[1-9]\d* bytes, refs=0\)`,
			`Queues:`,
			`  porep-c2: (pending=1, in_progress=0|pending=0, in_progress=1)`)
	})

	t.Run("over a Unix socket", func(t *testing.T) {
		local := start(t, serveCommand(t, tempSocket(t), ""))
		out := succeed(t, namedAs(t, "cuzk-bench", "--addr", local.address, "status"))
		wantEqual(t, "status headings", strings.Count(out, "=== cuzk daemon status ==="), 1)
	})
}
