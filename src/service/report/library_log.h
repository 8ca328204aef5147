#pragma once

#include "service/report/log.h"

namespace grotto {

// While it exists, gRPC's and protobuf's own messages go to the log. Left alone, they would write
// to standard error directly, in their own formats, and wait if nobody was reading it.
class LibraryLog {
 public:
  explicit LibraryLog(const Log& log);
  LibraryLog(const LibraryLog&) = delete;
  LibraryLog& operator=(const LibraryLog&) = delete;
  ~LibraryLog();
};

}  // namespace grotto
