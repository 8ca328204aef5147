// The configuration file.

package daemon

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

// The two verbs take the address and the parameter folder.
const everyCuzkKey = `
[daemon]
listen = %q
status_listen = "127.0.0.1:0"

[srs]
param_cache = %q
preload = ["wpost-2k"]

[memory]
total_budget = "2GiB"
safety_margin = "5GiB"
eviction_min_idle = "5m"
pinned_budget = "50GiB"
working_memory_budget = "80GiB"

[gpus]
devices = []
gpu_threads = 0
gpu_workers_per_device = 1

[scheduler]
max_batch_size = 2
max_batch_wait_ms = 10000
sort_by_type = true

[synthesis]
threads = 0
partition_workers = 10

[pipeline]
enabled = true
synthesis_lookahead = 1
synthesis_concurrency = 1
max_parallel_synthesis = 18
max_gpu_queue_depth = 0
slot_size = 0

[logging]
level = "info,h2=warn"
format = "json"
`

func TestEveryCuzkKeyIsAccepted(t *testing.T) {
	address := tempSocket(t)
	path := tempFile(t, "cuzk.toml", fmt.Sprintf(everyCuzkKey, address, keyDir))
	d := start(t, command(t, grotto, "serve", "--cpu", "--dev-params", "--config", path))

	log := d.log(t)
	unneeded := []string{
		"memory.eviction_min_idle", "memory.pinned_budget", "memory.working_memory_budget",
		"gpus.gpu_threads", "synthesis.partition_workers",
		"scheduler.max_batch_size", "scheduler.max_batch_wait_ms", "scheduler.sort_by_type",
		"pipeline.enabled", "pipeline.synthesis_lookahead", "pipeline.synthesis_concurrency", "pipeline.slot_size",
	}
	for _, key := range unneeded {
		wantLines(t, log, `\{.*"level":"info","message":"`+key+` is not needed: .+"\}`)
	}
	wantEqual(t, "lines about unneeded keys", strings.Count(log, "is not needed"), len(unneeded))
	wantEqual(t, "lines about unknown keys", strings.Count(log, "is unknown"), 0)

	wantEqual(t, "daemon.listen", d.address, address)
	wantEqual(t, "memory.total_budget", d.status(t).PinnedMemoryLimitBytes, 2<<30)
	wantEqual(t, "gpus.gpu_workers_per_device", d.metric(t, "cuzk_gpu_workers"), 1)
	wantEqual(t, "pipeline.max_parallel_synthesis", d.statusPage(t).Synthesis.MaxConcurrent, 18)
	r := sample(t, "wpost-2k", "")
	wantProof(t, r, d.prove(t, r))
	wantEqual(t, "TIMELINE lines, which no key of cuzk's asks for", strings.Count(d.log(t), "TIMELINE"), 0)
}

func TestUnknownKeysWarn(t *testing.T) {
	log := serve(t, "[memory]\ntotal_budjet = 1\n[colours]\nsky = 'blue'\n").log(t)
	wantLines(t, log, `.* warning .*memory\.total_budjet.* is unknown.*`)
	wantLines(t, log, `.* warning .*colours\.sky.* is unknown.*`)
}

func TestAMisspeltAllowListStopsStartUp(t *testing.T) {
	refusal := fail(t, serveCommand(t, "127.0.0.1:0", `daemon.alow = ["127.0.0.1"]`)).stderr
	wantText(t, refusal, `"daemon.alow" is unknown`, "write it as daemon.allow")
}

func TestBadValueStopsStartUpNamingTheKey(t *testing.T) {
	for _, line := range []string{
		`daemon.listen = "nowhere"`,
		`daemon.status_listen = "127.0.0.1:70000"`,
		`daemon.shutdown_grace = "soon"`,
		`daemon.result_ttl = -1`,
		`srs.param_cache = 1`,
		`srs.preload = "wpost-2k"`,
		`srs.preload = ["porep-1g"]`,
		`memory.total_budget = "plenty"`,
		`memory.total_budget = 0`,
		`memory.eviction_min_idle = true`,
		`gpus.devices = [0, 0]`,
		`gpus.devices = [-1]`,
		`gpus.stall_timeout = 0`,
		`scheduler.max_queued_jobs = 0`,
		`synthesis.threads = 1.5`,
		`pipeline.enabled = "yes"`,
		`logging.level = "loud"`,
	} {
		t.Run(line, func(t *testing.T) {
			key, _, _ := strings.Cut(line, " ")
			wantText(t, fail(t, serveCommand(t, "127.0.0.1:0", line)).stderr, "grotto.toml: "+key+": ")
		})
	}
}

func TestUnreadableFileStopsStartUp(t *testing.T) {
	wantText(t, fail(t, serveCommand(t, "127.0.0.1:0", "[memory]\n\ntotal_budget 1\n")).stderr, "grotto.toml: line 3: ")

	cmd := serveCommand(t, "127.0.0.1:0", "")
	cmd.Args = append(cmd.Args, "--config", t.TempDir()+"/absent.toml")
	wantText(t, fail(t, cmd).stderr, "absent.toml")
}

func TestDeeplyDottedKeysAreIgnoredOrRefused(t *testing.T) {
	key := func(dots int) string { return strings.Repeat("a.", dots) + "a = 1" }
	wantLines(t, serve(t, key(10_000)).log(t), `.* warning .*a\.a.* is unknown.*`)
	wantText(t, fail(t, serveCommand(t, "127.0.0.1:0", key(200_000))).stderr, "grotto.toml: it has more than the limit of 10000 dots")
}

func TestFileWithBOMAndCRLF(t *testing.T) {
	d := serve(t, "\uFEFF[memory]\r\n# From Notepad.\r\ntotal_budget = \"1.5GiB\"\r\n")
	wantEqual(t, "memory.total_budget", d.status(t).PinnedMemoryLimitBytes, 3<<29)
}

func TestTimelineLinesAreLoggedOnRequest(t *testing.T) {
	d := serve(t, "logging.timeline = true")
	wantStatus(t, d.prove(t, sample(t, "wpost-2k", "wdpost-0-[1 2],\nx")), pb.AwaitProofResponse_COMPLETED)

	line := func(event, detail string) string {
		return `TIMELINE,\d+,` + event + `,` + regexp.QuoteMeta("wdpost-0-[1 2]__x") + `,` + detail
	}
	wantLines(t, d.log(t),
		line("SYNTH_START", `partition=0`),
		line("SYNTH_END", `partition=0,synth_ms=\d+`),
		line("GPU_QUEUE", `partition=0`),
		line("GPU_PICKUP", `worker=0,partition=0`),
		line("GPU_START", `worker=0,partition=0`),
		line("GPU_END", `worker=0,partition=0,gpu_ms=\d+`))

}

func TestTheConfigurationForACardSharedWithCurio(t *testing.T) {
	const path = "../../deploy/beside-curio.toml"
	report := succeed(t, command(t, grotto, "doctor", "winning-2k", "-c", path, "--cpu", "--no-proofs", "--dev-params", "--params-dir", keyDir))
	wantEqual(t, "it has an unknown key", strings.Contains(report, "unknown"), false)

	limits := regexp.MustCompile(`(?s)vram_limit = "(\w+)".*total_budget = "(\w+)"`).FindStringSubmatch(readFile(t, path))
	for _, circuit := range []string{"porep-32g", "porep-32g --derived", "snap-32g --derived", "wpost-32g", "winning-32g"} {
		succeed(t, command(t, grotto, strings.Fields("plan "+circuit+" --vram-limit "+limits[1]+" --memory-limit "+limits[2])...))
	}
}
