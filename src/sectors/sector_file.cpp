#include "sectors/sector_file.h"

namespace grotto::sectors {
namespace {

template <class Access>
auto watched(const std::string& name, ReadWatch& watch, const Access& access) {
  watch.waiting_for(name);
  try {
    return access();
  } catch (const Error& error) {
    throw Error(error.cause() == Cause::overloaded ? Cause::overloaded : Cause::bad_input, "{}: {}",
                name, error.what());
  }
}

}  // namespace

// A path may be a caller's text, so it is escaped like any other.
SectorFile::SectorFile(const std::filesystem::path& path, ReadWatch& watch)
    : name_(quote_whole(path.native())),
      watch_(watch),
      file_(watched(name_, watch, [&] { return InputFile(path); })) {}

void SectorFile::require_size(uint64_t least) const {
  if (size() < least)
    throw bad_input("{}: truncated: it has {} bytes, not {}", name_, size(), least);
}

void SectorFile::prefetch(uint64_t first_node, size_t count) const {
  watched(name_, watch_, [&] { file_.prefetch(first_node * kNodeSize, count * kNodeSize); });
}

Bytes SectorFile::read(uint64_t offset, size_t count) const {
  return watched(name_, watch_, [&] { return file_.read(offset, count); });
}

std::vector<Fr> SectorFile::nodes(uint64_t first_node, size_t count) const {
  const Bytes bytes = read(first_node * kNodeSize, count * kNodeSize);
  std::vector<Fr> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = decode_element(ByteView(bytes).subspan(i * kNodeSize, kNodeSize), name_);
  return values;
}

}  // namespace grotto::sectors
