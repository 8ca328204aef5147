#include "service/report/log.h"

#include <fmt/ranges.h>
#include <spdlog/pattern_formatter.h>

#include <nlohmann/json.hpp>

#include "api/kind_labels.h"
#include "service/build_info.h"

namespace grotto {
namespace {

std::string name_of(const JobTag& job) {
  return fmt::format("{} job {} {}", kind_name(job.kind), job.id, quote(job.label));
}

nlohmann::json fields_of(const JobTag& job, std::string_view event,
                         nlohmann::json fields = nlohmann::json::object()) {
  fields["event"] = event;
  fields["proof_kind"] = metric_label(job.kind);
  fields["request_id"] = job.label;
  if (job.id != 0) fields["job"] = job.id;
  if (!job.origin.caller.empty()) fields["caller"] = job.origin.caller;
  if (job.origin.miner) fields["miner"] = miner_address(*job.origin.miner);
  if (job.origin.sector) fields["sector"] = *job.origin.sector;
  return fields;
}

// Where a finished job's time went. The same facts are in `account_of`, as fields.
std::string story_of(const JobTag& job, const Outcome& outcome) {
  const Timings& times = outcome.timings;
  std::string story;
  if (job.origin.miner) story += fmt::format("miner {}, ", miner_address(*job.origin.miner));
  if (job.origin.sector) story += fmt::format("sector {}, ", *job.origin.sector);
  story += fmt::format("{:.2f} s in the queue", to_seconds(times.queue));
  if (times.key_load != Clock::duration())
    story += fmt::format(", {:.2f} s loading the key", to_seconds(times.key_load));
  if (!outcome.cards.empty()) {
    story += fmt::format(", {:.2f} s on {} with the {} key", to_seconds(times.device),
                         fmt::join(outcome.cards, " and "), form_name(outcome.key_form));
  }
  return story;
}

nlohmann::json account_of(const Outcome& outcome) {
  const Timings& times = outcome.timings;
  nlohmann::json fields{{"seconds", to_seconds(times.total)},
                        {"queue_seconds", to_seconds(times.queue)},
                        {"key_load_seconds", to_seconds(times.key_load)},
                        {"witness_seconds", to_seconds(times.synthesis)},
                        {"device_seconds", to_seconds(times.device)},
                        {"cards", outcome.cards}};
  if (!outcome.cards.empty()) fields["key_form"] = form_name(outcome.key_form);
  if (outcome.error) fields["error"] = outcome.error->what();
  return fields;
}

}  // namespace

struct Log::Entry {
  spdlog::level::level_enum level;
  std::string message;
  nlohmann::json fields;  // A text log leaves these out, so the message must say it all.
};

Log::Log(const std::string& level, LogFormat format, bool with_timeline, Stream stream,
         DeviceNumbers device_numbers)
    : least_level_(spdlog::level::from_str(level)),
      format_(format),
      with_timeline_(with_timeline),
      device_numbers_(std::move(device_numbers)),
      writer_(stream, std::bind_front(&Log::describe_loss, this)) {
  if (with_timeline && stream != Stream::error)
    timeline_writer_.emplace(Stream::error, std::bind_front(&Log::describe_loss, this));
}

void Log::set_level(const std::string& level) { least_level_ = spdlog::level::from_str(level); }

std::string Log::describe_loss(uint64_t count) const {
  return line_of({spdlog::level::warn,
                  fmt::format("{} log lines were dropped while the log was not being read", count),
                  {{"event", "log_lines_dropped"}, {"count", count}}});
}

void Log::info(std::string_view message) const {
  write({spdlog::level::info, std::string(message)});
}

void Log::warn(std::string_view message) const {
  write({spdlog::level::warn, std::string(message)});
}

void Log::error(std::string_view message) const {
  write({spdlog::level::err, std::string(message)});
}

void Log::stage_ended(const StageRecord& record) {
  if (with_timeline_ && record.partition) write_timeline(record);
  const auto level =
      record.span.stage == stage::kLoadKey ? spdlog::level::info : spdlog::level::debug;
  if (level < least_level_) return;

  nlohmann::json fields{{"stage", record.span.stage}, {"seconds", record.span.seconds()}};
  if (record.partition) fields["partition"] = *record.partition;
  if (record.device) fields["device"] = device_numbers_.at(*record.device);
  write({level,
         fmt::format("{}: {} took {:.3f} s", name_of(record.job), record.span.stage,
                     record.span.seconds()),
         fields_of(record.job, "stage", fields)});
}

void Log::key_opened(const CircuitId& id, KeyForm form, const std::string& path) {
  write(
      {spdlog::level::info,
       fmt::format("{} is proved with the {} key in {}", id.name(), form_name(form), path),
       {{"event", "key"}, {"circuit", id.name()}, {"key_form", form_name(form)}, {"path", path}}});
}

void Log::retried(const JobTag& job, size_t device, const Error& error) {
  const unsigned number = device_numbers_.at(device);
  const bool is_on_device = error.cause() == Cause::device || error.cause() == Cause::device_full;
  write({spdlog::level::warn,
         fmt::format("{} will be tried again after a failure{}: {}", name_of(job),
                     is_on_device ? fmt::format(" on device {}", number) : "", error.what()),
         fields_of(job, "retried", {{"device", number}, {"error", error.what()}})});
}

void Log::job_ended(const JobTag& job, const Outcome& outcome) {
  for (const std::string& warning : outcome.warnings) {
    write({spdlog::level::warn, fmt::format("{}: {}", name_of(job), warning),
           fields_of(job, "warning")});
  }
  const std::string_view event = outcome.has_timed_out ? "cancelled" : outcome.result_name();
  const std::string cause = outcome.cause();
  write({outcome.error ? spdlog::level::err : spdlog::level::info,
         fmt::format("{} {}{} after {:.2f} s ({}){}{}", name_of(job), outcome.error ? "" : "was ",
                     event, to_seconds(outcome.timings.total), story_of(job, outcome),
                     cause.empty() ? "" : ": ", cause),
         fields_of(job, event, account_of(outcome))});
}

void Log::service_changed(size_t /*device*/, const DeviceStatus& status) {
  auto level = status.service == Service::out ? spdlog::level::err : spdlog::level::warn;
  if (status.service == Service::serving) level = spdlog::level::info;
  write({level,
         status.describe(),
         {{"event", "device"},
          {"device", status.ordinal},
          {"service", service_name(status.service)}}});
}

void Log::refused(const JobTag& job, const Error& error) const {
  write({spdlog::level::warn,
         fmt::format("{} request {} was refused: {}", kind_name(job.kind), quote(job.label),
                     error.what()),
         fields_of(job, "refused", {{"error", error.what()}})});
}

void Log::refused_without_kind(const std::string& label, const std::string& caller,
                               const Error& error) const {
  write({spdlog::level::warn,
         fmt::format("request {} of no known kind was refused: {}", quote(label), error.what()),
         {{"event", "refused"},
          {"proof_kind", kUnknownLabel},
          {"request_id", label},
          {"caller", caller},
          {"error", error.what()}}});
}

void Log::pause_changed(std::string_view subject, bool is_paused, const std::string& caller) const {
  const std::string_view event = is_paused ? "paused" : "resumed";
  write({is_paused ? spdlog::level::warn : spdlog::level::info,
         fmt::format("{} was {} from {}", subject, event, caller),
         {{"event", event}, {"subject", subject}, {"caller", caller}}});
}

void Log::started() const {
  write({spdlog::level::info,
         fmt::format("this is Grotto {}, commit {}", build_version(), build_commit()),
         {{"event", "started"}, {"version", build_version()}, {"commit", build_commit()}}});
}

std::string Log::line_of(const Entry& entry) const {
  std::string text = entry.message;
  if (format_ == LogFormat::json) {
    nlohmann::json object = entry.fields;
    object["message"] = entry.message;
    // Escape all but ASCII, because some Unicode characters end a line or steer a terminal.
    text = object.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
    text = text.substr(1, text.size() - 2);  // spdlog's pattern adds the braces.
  }
  spdlog::pattern_formatter formatter(format_ == LogFormat::json
                                          ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                          : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                                      spdlog::pattern_time_type::utc);
  spdlog::memory_buf_t line;
  formatter.format(spdlog::details::log_msg("grotto", entry.level, text), line);
  return {line.data(), line.size()};
}

void Log::write(const Entry& entry) const {
  if (entry.level >= least_level_) writer_.write(line_of(entry));
}

// A stage is reported when it ends, so the lines carry true times but do not come in their order.
void Log::write_timeline(const StageRecord& record) {
  // TIMELINE lines have no quoting, so an id must not be able to start a field or a line.
  std::string id = record.job.label;
  std::ranges::replace_if(id, [](unsigned char c) { return c == ',' || c < ' ' || c > '~'; }, '_');
  const auto print = [&](Clock::time_point when, std::string_view event,
                         const std::string& detail) {
    (timeline_writer_ ? *timeline_writer_ : writer_)
        .write(fmt::format("TIMELINE,{},{},{},{}\n", to_milliseconds(when - start_), event, id,
                           detail));
  };

  const auto& [stage, start, end] = record.span;
  const std::string partition = fmt::format("partition={}", record.partition.value_or(0));
  const std::string worker = fmt::format("worker={},{}", record.device.value_or(0), partition);
  if (stage == stage::kWitness) {
    print(start, "SYNTH_START", partition);
    print(end, "SYNTH_END", fmt::format("{},synth_ms={}", partition, to_milliseconds(end - start)));
    print(end, "GPU_QUEUE", partition);
  } else if (stage == stage::kUpload) {
    print(start, "GPU_PICKUP", worker);
  } else if (stage == stage::kDevice) {
    print(start, "GPU_START", worker);
    print(end, "GPU_END", fmt::format("{},gpu_ms={}", worker, to_milliseconds(end - start)));
  }
}

}  // namespace grotto
