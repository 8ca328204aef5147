#pragma once

#include "fetch/gateways.h"
#include "filecoin/official_keys.h"

namespace grotto::fetch {

class Drafts;

// Brings published files into a parameter folder, which Lotus or Curio may be filling too.
struct Fetcher {
  enum class Result : uint8_t { present, fetched, replaced };

  std::filesystem::path folder;
  Gateways& gateways;
  Progress checking = ignore_progress;
  Progress downloading = ignore_progress;
  std::function<void()> on_wait = [] {};  // For another program's download to end.
  std::function<void(std::string_view failure)> on_next_gateway = [](std::string_view) {};

  // A file with another digest is continued, or else replaced by a copy that has the right one.
  Result fetch(const PublishedFile& file) const;

 private:
  std::filesystem::path complete_from_any_gateway(const PublishedFile& file, Drafts& drafts) const;
};

}  // namespace grotto::fetch
