#include "backend/cuda/bases.h"

#include "backend/cuda/decode_points.h"

namespace grotto::cuda {

template <class Group>
void load_bases(Transfer& transfer, const KeyFile& file, Section section,
                DeviceSpan<Affine<Group>> bases, DeviceSpan<uint32_t> flag,
                const Progress& progress) {
  const KeyLayout& layout = file.layout();
  transfer.upload(bases.bytes(), [&](size_t offset, std::span<uint8_t> piece) {
    file.read_encoded(section, offset, piece);
    progress(layout.offset(section) + offset + piece.size(), layout.file_size());
  });

  decode_points(transfer.stream(), bases, flag);
  const uint32_t first_bad = transfer.download(flag)[0];
  if (first_bad >= bases.size) return;

  // The host can say what is wrong with the point, if the fault is the file's.
  Affine<Group> point;
  file.read_points(section, first_bad, std::span(&point, 1));
  throw Error(Cause::system, "{}: section {}, point {} was damaged on its way to the GPU",
              file.path().string(), section_name(section), first_bad);
}

template void load_bases(Transfer&, const KeyFile&, Section, DeviceSpan<Affine<G1>>,
                         DeviceSpan<uint32_t>, const Progress&);
template void load_bases(Transfer&, const KeyFile&, Section, DeviceSpan<Affine<G2>>,
                         DeviceSpan<uint32_t>, const Progress&);

}  // namespace grotto::cuda
