#include "sectors/sector_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace grotto::sectors {
namespace {

template <class Access>
auto watched(const std::string& name, ReadWatch& watch, const Access& access) {
  watch.waiting_for(name);
  return in_context(name, access);
}

// InputFile calls nearly every failure to open bad input, so the system is asked which it is.
Cause cause_of_failure_to_open(const std::filesystem::path& path) {
  if (faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) == 0) return Cause::host;
  return cause_of_file_error({errno, std::generic_category()});
}

InputFile open_sector_file(const std::filesystem::path& path) {
  try {
    return InputFile(path);
  } catch (const Error& error) {
    if (error.cause() != Cause::bad_input) throw;
    throw Error(cause_of_failure_to_open(path), "{}", error.what());
  }
}

}  // namespace

Cause cause_of_file_error(std::error_code error) {
  switch (error.value()) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case ELOOP:
      return Cause::bad_input;
    case EACCES:
    case EPERM:
      return Cause::unsupported;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
      return Cause::overloaded;
    default:
      return Cause::host;
  }
}

void require_mounted(const std::filesystem::path& landmark, ReadWatch& watch) {
  const std::string name = quote_whole(landmark.native());
  watch.waiting_for(name);
  std::error_code other_fault;
  if (!landmark.empty() && !std::filesystem::exists(landmark, other_fault) && !other_fault)
    throw Error(Cause::host, "{} does not exist, so its store may not be mounted", name);
}

// A path may be a caller's text, so it is escaped like any other.
SectorFile::SectorFile(const std::filesystem::path& path, ReadWatch& watch)
    : name_(quote_whole(path.native())),
      watch_(watch),
      file_(watched(name_, watch, [&] { return open_sector_file(path); })) {}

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
