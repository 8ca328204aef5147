#include "derivation/derivation.h"

#include "base/checksum.h"
#include "derivation/recipe.h"

namespace grotto::derivation {
namespace {

// Those of the first `done` steps whose results a later step reads.
std::vector<const Step*> still_needed(std::span<const Step> steps, size_t done) {
  std::set<std::string> inputs;
  for (const Step& step : steps.subspan(done))
    inputs.insert(step.inputs.begin(), step.inputs.end());
  std::vector<const Step*> needed;
  for (const Step& step : steps.first(done)) {
    if (inputs.contains(step.name)) needed.push_back(&step);
  }
  return needed;
}

uint64_t bytes_held(std::span<const Step> steps, size_t done) {
  uint64_t bytes = 0;
  for (const Step* step : still_needed(steps, done)) bytes += step->bytes;
  return bytes;
}

uint64_t peak_bytes_after(std::span<const Step> steps, size_t done) {
  uint64_t peak = 0;
  for (size_t i = done; i < steps.size(); ++i)
    peak = std::max(peak, bytes_held(steps, i) + steps[i].bytes + steps[i].temporary_bytes);
  return peak;
}

uint64_t total_cost(std::span<const Step> steps) {
  uint64_t cost = 0;
  for (const Step& step : steps) cost += step.cost;
  return cost;
}

// Stands for all that the steps' results depend on.
std::string tag_of(const Job& job) {
  const auto& bits = job.reference.bits.words();
  const auto& fields = job.reference.fields;
  uint64_t tag = checksum(job.key.verifying_key().encode(), kRecipeVersion);
  tag =
      checksum({reinterpret_cast<const uint8_t*>(bits.data()), std::span(bits).size_bytes()}, tag);
  tag =
      checksum({reinterpret_cast<const uint8_t*>(fields.data()), fields.size() * sizeof(Fr)}, tag);
  return fmt::format("{:016x}", tag);
}

Job checked(Job job) {
  job.key.check_fits(job.circuit);
  std::error_code failure;  // Making the scratch folder will report it.
  if (std::filesystem::exists(std::filesystem::symlink_status(job.destination, failure))) {
    throw bad_input("{}: already exists, and is never overwritten; remove it to derive it again",
                    job.destination.string());
  }
  return job;
}

}  // namespace

uint64_t free_disk_bytes(const std::filesystem::path& folder) {
  return std::filesystem::space(folder).available;
}

uint64_t peak_disk_bytes(const Circuit& circuit) { return peak_bytes_after(recipe(circuit), 0); }

Derivation::Derivation(Job job, Resources resources)
    : job_(checked(std::move(job))),
      resources_(std::move(resources)),
      sizes_(Sizes::choose(job_.circuit, resources_.device, resources_.host_bytes)),
      steps_(recipe(job_.circuit)),
      scratch_(job_.destination.string() + ".scratch", tag_of(job_)),
      done_(count_finished_steps()) {
  remove_spent_results();
  const uint64_t need = peak_bytes_after(steps_, done_) - bytes_held(steps_, done_);
  if (const uint64_t free = resources_.free_disk(scratch_.path()); free < need) {
    throw Error(Cause::host,
                "{}: deriving needs {} of free disk space there, and only {} is free; "
                "--derived-dir names another folder",
                scratch_.path().parent_path().string(), format_size(need), format_size(free));
  }
}

void Derivation::run(const Progress& progress, const StepDone& step_done) {
  const uint64_t total = total_cost(steps_);
  uint64_t spent = total_cost(std::span(steps_).first(done_));
  progress(spent, total);
  Crew crew(resources_.device, sizes_, [&](uint64_t cost) { progress(spent += cost, total); });
  while (done_ < steps_.size()) {
    const Step& step = steps_[done_];
    scratch_.make(step.name, step.bytes,
                  [&](const ScratchFile& result) { step.run({job_, crew, scratch_}, result); });
    ++done_;
    remove_spent_results();
    step_done(step.name);
  }
}

// The last step moves its input away, so it is never found finished.
size_t Derivation::count_finished_steps() const {
  const auto is_there = [&](const Step* step) { return scratch_.has(step->name, step->bytes); };
  size_t done = steps_.size() - 1;
  while (!std::ranges::all_of(still_needed(steps_, done), is_there)) --done;
  return done;
}

void Derivation::remove_spent_results() const {
  std::set<std::string> names;
  for (const Step* step : still_needed(steps_, done_)) names.insert(step->name);
  scratch_.keep_only(names);
}

}  // namespace grotto::derivation
