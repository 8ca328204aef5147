#include "engine/keys/derived_key_scout.h"

#include "engine/tasks/task_runner.h"

namespace grotto {
namespace {

// The pauses grow, so that a disk which keeps failing does not have the key loaded again and again.
constexpr Clock::duration kShortestPause = std::chrono::seconds(2);
constexpr Clock::duration kLongestPause = std::chrono::hours(1);
constexpr int kGrowthOfPause = 4;

// Reading a block verifies its checksum. Returns false if it was stopped.
bool read_every_block(const DerivedKeyFile& file, const Circuit& circuit,
                      const std::function<bool()>& must_stop) {
  file.reference(circuit);
  Bytes buffer(64 * DerivedLayout::kBlockSize);
  for (const DerivedSection section : kDerivedSections) {
    const uint64_t size = file.layout().part(section).size;
    for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
      if (must_stop()) return false;
      file.read_encoded(section, offset,
                        std::span(buffer).first(std::min(buffer.size(), size - offset)));
    }
  }
  return true;
}

}  // namespace

bool DerivedKeyScout::finds_better_form(const KeyShelf::InUse& key, Clock::time_point now,
                                        const std::function<bool()>& must_stop) {
  Notes& notes = notes_[key.id];
  if (!is_due(key, notes, now)) return false;

  KeyChoice choice =
      runner_.choose_form(key.id, key.source->key->circuit(), *key.source->verifying_key);
  if (!choice.derived) {
    if (choice.warning) warn_once(key, notes, *choice.warning);
    notes.has_warned = choice.warning.has_value();
    notes.next_try = now + kShortestPause;
    return false;
  }
  notes.pause = std::clamp(kGrowthOfPause * notes.pause, kShortestPause, kLongestPause);
  notes.next_try = now + notes.pause;
  return reads_soundly(key, std::move(*choice.derived), notes, must_stop);
}

bool DerivedKeyScout::is_due(const KeyShelf::InUse& key, Notes& notes, Clock::time_point now) {
  const bool is_derived = has_fallback(key.source->form);
  if (notes.source.lock() != key.source) {
    notes.source = key.source;
    // If the key is plain, whoever opened it or gave up its derived form has already warned.
    notes.has_warned = !is_derived;
    if (is_derived) notes.has_bad_file_gone = nullptr;
  }
  if (key.disproved)
    notes.has_bad_file_gone = [bad = key.disproved] { return bad->key->has_changed(); };

  if (notes.has_bad_file_gone) {
    if (!notes.has_bad_file_gone()) return false;
    notes = {.source = key.source};
  }
  if (is_derived && !key.source->key->has_changed()) {
    if (now > notes.next_try + kLongestPause) notes.pause = {};
    return false;
  }
  return now >= notes.next_try;
}

bool DerivedKeyScout::reads_soundly(const KeyShelf::InUse& key, DerivedKeyFile file, Notes& notes,
                                    const std::function<bool()>& must_stop) const {
  const Circuit& circuit = key.source->key->circuit();
  const auto derived = std::make_shared<const DerivedKeyFile>(std::move(file));
  bool is_params_file_sound = false;
  try {
    // Check the .params file too. A loaded key goes on working if that file is damaged or removed,
    // so it must not be closed unless it can be opened again.
    derived->check_fits(circuit, runner_.open_plain_key(key.id, circuit).verifying_key());
    is_params_file_sound = true;
    return read_every_block(*derived, circuit, must_stop);
  } catch (const Error& error) {
    if (is_params_file_sound && error.cause() == Cause::bad_key)
      notes.has_bad_file_gone = [derived] { return derived->has_changed(); };
    warn_once(key, notes, fallback_warning(key.id, error.what()));
    return false;
  }
}

// There is no warning while an earlier derived key is in use, since it says that the plain one is.
void DerivedKeyScout::warn_once(const KeyShelf::InUse& key, Notes& notes,
                                const std::string& warning) const {
  if (!has_fallback(key.source->form) && !std::exchange(notes.has_warned, true))
    observers_.tell(news_of(&Observer::warned, warning));
}

}  // namespace grotto
