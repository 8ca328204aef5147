#include "service/report/log_writer.h"

namespace grotto {

LogWriter::~LogWriter() { give_up_at_ = Clock::now() + Mailbox::kPatience; }

void LogWriter::write(std::string line) {
  const size_t size = line.size();
  if (waiting_bytes_.fetch_add(size) < kMostBytes &&
      mailbox_.post([this, line = std::move(line)] { deliver(line); })) {
    mailbox_.catch_up();
  } else {
    ++dropped_;
    waiting_bytes_ -= size;
  }
}

void LogWriter::deliver(const std::string& line) {
  if (!put(line)) ++dropped_;
  const bool has_caught_up = (waiting_bytes_ -= line.size()) == 0;
  const uint64_t dropped = dropped_;
  if (has_caught_up && dropped > reported_ && put(describe_loss_(dropped - reported_)))
    reported_ = dropped;
}

bool LogWriter::put(std::string_view line) const {
  return output_.write(line, [this] { return Clock::now() > give_up_at_.load(); });
}

}  // namespace grotto
