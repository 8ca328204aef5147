#include "sectors/attempt.h"

namespace grotto::sectors {

Attempt::Attempt(Read read, std::shared_ptr<Cores> cores, std::mutex& mutex,
                 std::condition_variable& ended)
    : read_(std::move(read)),
      cores_(std::move(cores)),
      mutex_(mutex),
      ended_(ended),
      thread_([this] { run(); }) {}

void Attempt::waiting_for(const std::string& what) {
  const std::scoped_lock lock(mutex_);
  throw_if_abandoned();
  awaited_ = what;
  last_sign_ = Clock::now();
  is_computing_ = false;
}

void Attempt::compute(const std::function<void()>& work) {
  {
    const std::scoped_lock lock(mutex_);
    is_computing_ = true;
  }
  const Cores::Loan core = cores_->borrow();
  throw_if_abandoned();
  work();
}

void Attempt::throw_if_abandoned() const {
  if (abandonment_.stop_requested()) throw Error(Cause::host, "the read was abandoned");
}

void Attempt::run() {
  try {
    value_ = read_.run(*this);
  } catch (const Error& error) {
    fault_ = error;
  } catch (const std::exception& error) {
    fault_ = Error(Cause::overloaded, "{}: {}", read_.name, error.what());
  }
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  ended_.notify_all();
}

}  // namespace grotto::sectors
