#include "derivation/derivation.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "derivation/recipe.h"
#include "groth16/derived_key_format.h"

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

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return std::filesystem::absolute(file).parent_path();
}

Job checked(Job job) {
  job.key.check_fits(job.circuit);
  std::error_code failure;  // Making the destination's folder will report it.
  if (std::filesystem::exists(std::filesystem::symlink_status(job.destination, failure))) {
    throw bad_input("{}: already exists, and is never overwritten; remove it to derive it again",
                    job.destination.string());
  }
  // The key is named only at the end, which is too late to learn that it cannot be.
  const std::filesystem::path folder = folder_of(job.destination);
  std::filesystem::create_directories(folder, failure);
  if (!failure && eaccess(folder.c_str(), W_OK) != 0) failure = {errno, std::system_category()};
  if (failure) {
    throw Error(Cause::host, "{}: cannot write there: {}; --derived-dir names another folder",
                folder.string(), failure.message());
  }
  return job;
}

std::filesystem::path scratch_path_of(const Job& job) {
  return job.scratch_parent.value_or(folder_of(job.destination)) /
         (job.destination.filename().string() + ".scratch");
}

bool share_a_disk(const std::filesystem::path& x, const std::filesystem::path& y) {
  struct stat of_x{};
  struct stat of_y{};
  return stat(x.c_str(), &of_x) == 0 && stat(y.c_str(), &of_y) == 0 && of_x.st_dev == of_y.st_dev;
}

std::set<std::string> names_of(std::span<const Step> steps) {
  std::set<std::string> names;
  for (const Step& step : steps) names.insert(step.name);
  return names;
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
      scratch_(scratch_path_of(job_), names_of(steps_), tag_of(job_)),
      done_(count_finished_steps()) {
  remove_spent_results();
  check_room(scratch_.path().parent_path(),
             peak_bytes_after(steps_, done_) - bytes_held(steps_, done_), "--scratch-dir");
  if (!share_a_disk(scratch_.path(), folder_of(job_.destination))) {
    check_room(folder_of(job_.destination), DerivedLayout::of(job_.circuit).file_size(),
               "--derived-dir");
  }
}

void Derivation::check_room(const std::filesystem::path& folder, uint64_t need,
                            std::string_view flag) const {
  if (const uint64_t free = resources_.free_disk(folder); free < need) {
    throw Error(Cause::host,
                "{}: deriving needs {} of free disk space there, and only {} is free; "
                "{} names another folder",
                folder.string(), format_size(need), format_size(free), flag);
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
