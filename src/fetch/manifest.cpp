#include "fetch/manifest.h"

#include "base/json/json.h"
#include "base/json/json_fault.h"
#include "base/os/file.h"

namespace grotto::fetch {

PublishedFile find_in_manifest(const std::filesystem::path& manifest, const std::string& name) {
  return in_context(manifest.string(), [&] {
    const Bytes text = read_file(manifest, JsonDocument::kLongest);
    const JsonDocument document =
        locating_json_faults(as_text(text), [&] { return JsonDocument(as_text(text), "it"); });
    const Json entry = document.root()[name];
    const std::string cid(entry["cid"].text());
    if (cid.empty() || !std::ranges::all_of(cid, [](unsigned char c) { return std::isalnum(c); }))
      throw bad_input("{} is not a CID", quote(cid));
    const Bytes digest = in_context("digest", [&] { return from_hex(entry["digest"].text()); });
    if (digest.size() != 16) throw bad_input("the digest of {} does not have 32 digits", name);
    return PublishedFile{name, cid, to_hex(digest)};
  });
}

}  // namespace grotto::fetch
