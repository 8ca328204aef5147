#include "backend/cuda/keys/point_decoder.h"

#include "backend/cuda/keys/decode_points.h"

namespace grotto::cuda {

void PointDecoder::decode(const Stream& stream, const KeySection& section, uint64_t offset,
                          DeviceSpan<uint8_t> points) const {
  section.in_its_group([&]<class Group>(Group) {
    decode_points(stream, points.holding<Affine<Group>>(), offset / section.point_size(),
                  bad_points_.subspan(section.index(), 1));
  });
}

void PointDecoder::report(const Stream& stream, BadPoints& found) const {
  stream.copy(bad_points_.bytes(), bytes_of(std::span(found)));
}

void PointDecoder::check(const BadPoints& found) const {
  for (const KeySection& section : key_.shape().sections) {
    const uint32_t first_bad = found[section.index()];
    if (first_bad >= section.base_count) continue;

    // If the file is at fault, reading the point on the host throws, and says what is wrong with
    // it.
    section.in_its_group([&]<class Group>(Group) {
      Affine<Group> point;
      key_.read_points(section, first_bad, std::span(&point, 1));
    });
    throw Error(Cause::device, "{}: section {}, point {} was damaged on its way to the GPU",
                key_.path_of(section).string(), section.name(), first_bad);
  }
}

void PointDecoder::wait_and_check(const Stream& stream) const {
  BadPoints found;
  report(stream, found);
  stream.wait();
  check(found);
}

}  // namespace grotto::cuda
