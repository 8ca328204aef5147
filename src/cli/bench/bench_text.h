// cuzk-bench's output, line for line, with Grotto's own figures after it.
#pragma once

#include "cli/bench/bench_run.h"

namespace grotto::cli {

void print_result(const Reply& reply);
void print_batch_header(const std::string& type, size_t count, size_t concurrency);
void print_batch_line(const Replies& so_far, size_t count);
void print_batch_summary(const Report& summary);

// "p50=1.20s p90=... p99=..."
std::string format_percentiles(const Report& summary);
// "12.3%", or a dash for null.
std::string format_busy_share(const Report& summary);
std::string format_steady_rate(const Report& summary);

}  // namespace grotto::cli
