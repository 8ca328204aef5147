#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace grotto {
namespace {

std::string name_of(const JobTag& job) {
  return fmt::format("{} job {} {}", kind_name(job.kind), job.id, quote(job.label));
}

}  // namespace

Log::Log(const std::string& level, bool with_timeline)
    : logger_(std::make_shared<spdlog::logger>("grotto",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())),
      with_timeline_(with_timeline) {
  logger_->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  logger_->set_level(spdlog::level::from_str(level));
}

void Log::info(std::string_view message) const { logger_->info("{}", message); }
void Log::warn(std::string_view message) const { logger_->warn("{}", message); }

void Log::stage_ended(const StageRecord& record) {
  logger_->log(record.span.stage == stage::kLoadKey ? spdlog::level::info : spdlog::level::debug,
               "{}: {} took {:.3f} s", name_of(record.job), record.span.stage,
               record.span.seconds());
  if (with_timeline_ && record.partition) write_timeline(record);
}

void Log::retried(const JobTag& job, size_t device, const Error& error) {
  logger_->warn("{} will be tried again after a failure on device {}: {}", name_of(job), device,
                error.what());
}

void Log::job_ended(const JobTag& job, const Outcome& outcome) {
  for (const std::string& warning : outcome.warnings)
    logger_->warn("{}: {}", name_of(job), warning);
  const double seconds = to_seconds(outcome.timings.total);
  if (outcome.error) {
    logger_->error("{} failed after {:.2f} s: {}", name_of(job), seconds, outcome.error->what());
  } else {
    logger_->info("{} was {} after {:.2f} s", name_of(job),
                  outcome.proof.empty() ? "cancelled" : "proved", seconds);
  }
}

// A stage is reported when it ends, so the lines carry true times but do not come in their order.
void Log::write_timeline(const StageRecord& record) {
  // The format has no quoting, so an id must not be able to start a field or a line.
  std::string id = record.job.label;
  std::ranges::replace_if(
      id, [](unsigned char c) { return c == ',' || std::iscntrl(c) != 0; }, '_');
  const auto write = [&](Clock::time_point when, std::string_view event,
                         const std::string& detail) {
    fmt::print(stderr, "TIMELINE,{},{},{},{}\n", to_milliseconds(when - start_), event, id, detail);
  };

  const auto& [stage, start, end] = record.span;
  const std::string partition = fmt::format("partition={}", record.partition.value_or(0));
  const std::string worker = fmt::format("worker={},{}", record.device.value_or(0), partition);
  if (stage == stage::kWitness) {
    write(start, "SYNTH_START", partition);
    write(end, "SYNTH_END", fmt::format("{},synth_ms={}", partition, to_milliseconds(end - start)));
    write(end, "GPU_QUEUE", partition);
  } else if (stage == stage::kUpload) {
    write(start, "GPU_PICKUP", worker);
  } else if (stage == stage::kDevice) {
    write(start, "GPU_START", worker);
    write(end, "GPU_END", fmt::format("{},gpu_ms={}", worker, to_milliseconds(end - start)));
  }
}

}  // namespace grotto
