#include "backend/cuda/bases.h"

#include "backend/cuda/decode_points.h"

namespace grotto::cuda {

void PointDecoder::decode(const Stream& stream, Section section, uint32_t first,
                          DeviceSpan<uint8_t> points) const {
  in_group_of(section, [&]<class Group>(Group) {
    decode_points(stream, points.holding<Affine<Group>>(), first,
                  findings_.subspan(static_cast<size_t>(section), 1));
  });
}

void PointDecoder::report(const Stream& stream, Findings& findings) const {
  stream.copy(findings_.bytes(), bytes_of(std::span(findings)));
}

void PointDecoder::check(const KeyFile& file, const Findings& findings) {
  for (const Section section : kSections) {
    const uint32_t first_bad = findings[static_cast<size_t>(section)];
    if (first_bad >= file.layout().count(section)) continue;

    // The host can say what is wrong with the point, if the fault is the file's.
    in_group_of(section, [&]<class Group>(Group) {
      Affine<Group> point;
      file.read_points(section, first_bad, std::span(&point, 1));
    });
    throw Error(Cause::system, "{}: section {}, point {} was damaged on its way to the GPU",
                file.path().string(), section_name(section), first_bad);
  }
}

void send_from_file(Transfer& transfer, const KeyFile& file, Section section, uint32_t first,
                    DeviceSpan<uint8_t> to, const std::function<void(size_t)>& after_each_piece) {
  transfer.send(transfer.stream(), to, [&](size_t offset, std::span<uint8_t> piece) {
    file.read_encoded(section, uint64_t{first} * point_size(section) + offset, piece);
    after_each_piece(piece.size());
  });
}

}  // namespace grotto::cuda
