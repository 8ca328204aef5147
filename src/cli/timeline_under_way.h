// The part of `grotto timeline` that says what each unfinished job is doing.
#pragma once

#include "api/timeline.pb.h"
#include "cli/report.h"

namespace grotto::cli {

// Every stage that is under way.
Report under_way_report(const v1::Timeline& timeline);

// A line for each job that has left the queue, and one for the queue. Nothing if there is no job.
void print_under_way(const v1::Timeline& timeline);

}  // namespace grotto::cli
