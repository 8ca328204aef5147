#include "base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>

#include "base/bytes.h"

namespace grotto {

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  // A context of its own, so that a failure in an enclosing loop cannot make this one return with
  // its work silently half done. Isolation keeps a waiting thread from taking up another job.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, count, body, context); });
}

void parallel_ranges(size_t count, size_t length, const std::function<void(size_t, size_t)>& body) {
  parallel_for((count + length - 1) / length,
               [&](size_t i) { body(i * length, std::min(count, (i + 1) * length)); });
}

void parallel_copy(std::span<const uint8_t> from, uint8_t* to) {
  parallel_ranges(from.size(), kMiB, [&](size_t begin, size_t end) {
    std::memcpy(to + begin, from.data() + begin, end - begin);
  });
}

size_t thread_count() {
  return std::min<size_t>(
      tbb::this_task_arena::max_concurrency(),
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

ThreadLimit::ThreadLimit(size_t threads) {
  if (threads >= thread_count()) return;
  control_ =
      std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

}  // namespace grotto
