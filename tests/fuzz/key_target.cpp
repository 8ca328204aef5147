#include <sys/mman.h>
#include <unistd.h>

#include "groth16/key_file.h"
#include "targets.h"

namespace grotto::fuzz {
namespace {

template <class Group>
void check_section(const KeyFile& key, Section section, std::string_view file) {
  const auto points = attempt([&] {
    std::vector<Affine<Group>> points(key.layout().count(section));
    key.read_points<Group>(section, 0, points);
    return points;
  });
  if (!points) return;
  Bytes encoded;
  for (const Affine<Group>& point : *points) append(encoded, point.encode());
  require(file.substr(key.layout().offset(section)).starts_with(as_text(encoded)),
          "a section's points are those in the file");
}

}  // namespace

void key_file(std::string_view input) {
  const Descriptor file(memfd_create("key", 0));
  require(write(file.number(), input.data(), input.size()) == std::ssize(input),
          "the input can be written to a file");
  const auto key =
      attempt([&] { return KeyFile("/proc/self/fd/" + std::to_string(file.number())); });
  if (!key) return;

  require(input.starts_with(as_text(key->verifying_key().encode())),
          "the verifying key is the one in the file");
  require(key->layout().file_size() <= input.size(), "every section lies within the file");
  for (const Section section : kSections) {
    (section == Section::b_g2 ? check_section<G2> : check_section<G1>)(*key, section, input);
  }
}

}  // namespace grotto::fuzz
