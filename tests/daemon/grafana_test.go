// The Grafana dashboard that is shipped beside the alert rules.

package daemon

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

type grafanaQuery struct{ Expr, LegendFormat string }

// grafanaQueries has every query, with its variables filled in as Grafana would.
func grafanaQueries(t *testing.T) (queries []grafanaQuery) {
	file := readFile(t, "../../deploy/grafana-dashboard.json")
	dashboard := decode[struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct{ Targets []grafanaQuery }
	}](t, strings.NewReplacer("$instance", ".+", "$__rate_interval", "5m").Replace(file))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	wantEqual(t, "queries that were found", len(queries), strings.Count(file, `"expr"`))
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, grafanaQuery{match[1], "{{" + match[2] + "}}"})
		}
	}
	return queries
}

// seriesIn adds what Prometheus does to a scrape: two labels, and the series "up".
func seriesIn(metrics string) map[string]string {
	values := map[string]string{}
	for _, sample := range regexp.MustCompile(`(?m)^(\w+)(?:\{(.*)\})? (\S+)$`).FindAllStringSubmatch(metrics+"up 1\n", -1) {
		values[sample[1]+`{job="grotto",instance="prover",`+sample[2]+`}`] = sample[3]
	}
	return values
}

func TestGrafanaQueriesFindWhatARealDaemonServes(t *testing.T) {
	d := serveLotus(t, startMiner(t), t.TempDir(), `name = "first"`)
	scrapeAfterWork := func() map[string]string {
		wantStatus(t, d.prove(t, sample(t, "wpost-2k", "")), pb.AwaitProofResponse_COMPLETED)
		wantFailure(t, d.prove(t, junkPoSt(10)), "invalid input: ")
		_, metrics := d.get(t, "/metrics")
		return seriesIn(metrics)
	}
	earlier, later := scrapeAfterWork(), scrapeAfterWork()
	var input, expectations []map[string]any
	served := ""
	for series, value := range earlier {
		input = append(input, map[string]any{"series": series, "values": value + " " + later[series]})
		served += "\n" + series
	}

	for _, query := range grafanaQueries(t) {
		for _, name := range regexp.MustCompile(`\w+\{`).FindAllString(query.Expr, -1) {
			wantEqual(t, "the daemon serves "+name+"}", strings.Contains(served, "\n"+name), true)
		}
		// Some result must have every label that the legend shows.
		results := "(" + query.Expr + ")"
		for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(query.LegendFormat, -1) {
			results = "(" + results + " unless on (" + label[1] + ") vector(1))"
		}
		expectations = append(expectations, map[string]any{
			"expr": "count" + results + " > bool 0", "eval_time": "1m",
			"exp_samples": []map[string]any{{"labels": "{}", "value": 1}},
		})
	}
	tests, err := json.Marshal(map[string]any{
		"tests": []map[string]any{{"interval": "1m", "input_series": input, "promql_expr_test": expectations}},
	})
	check(t, err)
	succeed(t, command(t, "promtool", "test", "rules", tempFile(t, "queries.yml", string(tests))))
}
