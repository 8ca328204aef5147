#include "daemon/key_watcher.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

namespace grotto {
namespace {

using Preload = KeyFindings::Preload;

constexpr auto kTimeBetweenLooks = std::chrono::seconds(1);
constexpr auto kTimeBetweenTries = std::chrono::seconds(10);

bool may_pass(const std::optional<Error>& fault) {
  return fault && fault->cause() != Cause::bad_key && fault->cause() != Cause::unsupported;
}

bool can_be_served(const CircuitReadiness& circuit) {
  return circuit.state != CircuitReadiness::State::not_ready;
}

}  // namespace

KeyWatcher::KeyWatcher(const Config& config, ProverState& state)
    : keys_(config.keys()), state_(state) {
  for (const CircuitId& id : CircuitId::all()) watched_[id].latest = stamp_of(id);
  for (const CircuitId& id : config.preload) preload(id);
  for (auto& [id, watched] : watched_) examine(id, watched);
  log_changes();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    watch(stop);
    stopped_.set_value();
  });
}

bool KeyWatcher::stop() {
  thread_.request_stop();
  return has_stopped_.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
}

KeyWatcher::Stamp KeyWatcher::stamp_of(const CircuitId& id) const {
  Stamp stamp;
  for (const std::filesystem::path& path : {keys_.vk_path(id), keys_.params_path(id)}) {
    struct stat file{};
    stamp.failure = stat(path.c_str(), &file) == 0 ? 0 : errno;
    stamp.figures.insert(stamp.figures.end(), {static_cast<int64_t>(file.st_ino), file.st_size,
                                               file.st_ctim.tv_sec, file.st_ctim.tv_nsec});
  }
  return stamp;
}

void KeyWatcher::watch(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  while (!std::condition_variable_any().wait_for(lock, stop, kTimeBetweenLooks,
                                                 [&] { return stop.stop_requested(); })) {
    const EngineStatus engine = state_.engine.status();
    if (!engine.is_accepting) continue;
    for (auto& [id, watched] : watched_) look_again(id, watched, engine);
    log_changes();
  }
}

void KeyWatcher::look_again(const CircuitId& id, Watched& watched, const EngineStatus& engine) {
  const auto forget_load_fault = [](KeyFindings& key) { key.load_fault.reset(); };
  if (engine.has_loaded(id)) state_.readiness.update(id, forget_load_fault);

  // A file that has changed since the last look may still be downloading, so it is left for now.
  const Stamp before = std::exchange(watched.latest, stamp_of(id));
  const KeyFindings key = state_.readiness.findings(id);
  const bool is_due =
      watched.latest != watched.examined ||
      ((may_pass(key.file_fault) || may_pass(key.load_fault)) && Clock::now() >= watched.next_try);
  if (!is_due || watched.latest != before || key.preload == Preload::under_way) return;

  examine(id, watched);
  if (key.preload == Preload::over && !state_.readiness.findings(id).file_fault) {
    preload(id);
  } else {
    state_.readiness.update(id, forget_load_fault);
  }
}

void KeyWatcher::examine(const CircuitId& id, Watched& watched) {
  watched.examined = watched.latest;
  watched.next_try = Clock::now() + kTimeBetweenTries;
  std::optional<CircuitFit> fit;
  std::optional<Error> fault;
  std::string missing_file;
  try {
    fit = state_.engine.examine(id);
  } catch (const MissingKeyFile& error) {
    fault = error;
    missing_file = keys_.params_path(id).filename();
  } catch (const Error& error) {
    fault = error;
  } catch (const std::exception& error) {
    fault = Error(Cause::host, "{}", error.what());
  }
  state_.readiness.update(id, [&](KeyFindings& key) {
    key.is_examined = true;
    key.has_been_seen = key.has_been_seen || fit || watched.examined.failure == 0;
    key.missing_file = missing_file;
    key.file_fault = fault;
    if (fit) key.fit = *fit;
  });
}

void KeyWatcher::preload(const CircuitId& id) {
  const auto conclude = [&state = state_, id](const Outcome& outcome) {
    state.readiness.update(id, [&](KeyFindings& key) {
      key.preload = Preload::over;
      key.load_fault = outcome.error;
    });
    if (outcome.error) {
      state.log.warn(fmt::format("cannot preload {}: {}", id.name(), outcome.error->what()));
    } else {
      state.log.info(
          fmt::format("preloaded {} in {:.1f} s", id.name(), to_seconds(outcome.timings.total)));
    }
  };
  state_.readiness.update(id, [](KeyFindings& key) {
    key.preload = Preload::under_way;
    key.load_fault.reset();
  });
  try {
    state_.engine.preload(id, conclude);
  } catch (const Error& refusal) {
    conclude({.status = Outcome::Status::failed, .error = refusal});
  }
}

// A circuit is logged again only when its fix changes. The reason would not do for that, since it
// changes with every block of a download that arrives.
void KeyWatcher::log_changes() {
  const Log& log = state_.log;
  const Readiness now = state_.judge_readiness();
  std::vector<std::string> served;
  bool has_changed = false;
  for (const CircuitReadiness& circuit : now.circuits) {
    if (logged_ && logged_->of(circuit.id).fix == circuit.fix) continue;
    has_changed = true;
    const std::string line = fmt::format("cannot serve {}: {}", circuit.id.name(), circuit.reason);
    if (can_be_served(circuit)) {
      served.push_back(circuit.id.name());
    } else if (circuit.is_expected) {
      log.warn(fmt::format("{} (to fix it: {})", line, circuit.fix));
    } else {
      log.info(line);
    }
  }
  if (!served.empty())
    log.info(fmt::format("can serve {} from {}", fmt::join(served, ", "), keys_.path().string()));
  if (has_changed && std::ranges::none_of(now.circuits, can_be_served))
    log.warn(fmt::format("no circuit can be served from {}", keys_.path().string()));
  logged_ = now;
}

}  // namespace grotto
