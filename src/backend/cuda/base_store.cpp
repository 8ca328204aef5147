#include "backend/cuda/base_store.h"

namespace grotto::cuda {

BaseStore::BaseStore(Arena& arena, std::shared_ptr<const KeyFile> file, const MemoryPlan& plan)
    : file_(std::move(file)), plan_(plan), decoder_(arena) {
  for (const SectionPlan& section : plan.sections)
    resident_[section.section] =
        arena.take<uint8_t>(section.resident.count * point_size(section.section));
}

void BaseStore::load(Transfer& transfer, Workspace& workspace, HostCopies& copies,
                     const Progress& progress) {
  uint64_t done = 0;
  uint64_t total = plan_.footprint.copy_bytes;
  for (const auto& [section, points] : resident_) total += points.size;
  const auto advance = [&](size_t size) { progress(done += size, total); };

  const Stream& stream = transfer.stream();
  decoder_.reset(stream);
  for (const auto& [section, points] : resident_) {
    send_from_file(transfer, *file_, section, 0, points, advance);
    decoder_.decode(stream, section, 0, points);
  }
  check_decoded(stream);
  if (plan_.footprint.copy_bytes == 0) return;

  const auto decode = [&](Section section, uint32_t first, std::span<uint8_t> points) {
    const Workspace::Lease lease = workspace.lease();
    const Stream& main = lease.lanes.main();
    const DeviceSpan<uint8_t> on_device = lease.memory.subspan(0, points.size());
    main.copy(points, on_device);
    decoder_.decode(main, section, first, on_device);
    main.copy(on_device, points);
    check_decoded(main);
    advance(0);
  };
  copy_ = copies.find_or_make(
      *file_, [&] { return std::make_shared<HostCopy>(*file_, plan_, decode, advance); },
      [&] { advance(0); });
}

void BaseStore::check_decoded(const Stream& stream) const {
  PointDecoder::Findings findings;
  decoder_.report(stream, findings);
  stream.wait();
  check(findings);
}

BaseStore::Feed::Feed(const BaseStore& store, Transfer& transfer, const Stream& main,
                      DeviceSpan<uint8_t> workspace, const Checkpoint& checkpoint)
    : store_(store),
      transfer_(transfer),
      main_(main),
      checkpoint_(checkpoint),
      buffers_start_(
          Arena::align_down(workspace.size - MemoryPlan::kBuffers * store.plan_.buffer_size)),
      buffers_(workspace.subspan(buffers_start_, workspace.size - buffers_start_)) {
  store.decoder_.reset(main);
}

void BaseStore::Feed::offer_memory_after(size_t used) {
  if (has_buffers_ || used > buffers_start_) return;
  has_buffers_ = true;
  for (const Event& event : is_free_) event.record(main_);
}

void BaseStore::Feed::with_bases(const SectionPlan& section, const Chunk& chunk,
                                 const std::function<void(DeviceSpan<uint8_t>)>& use) {
  const uint64_t size = point_size(section.section);
  if (section.resident.contains(chunk.bases)) {
    use(store_.resident_.at(section.section)
            .subspan(chunk.bases.first * size, chunk.bases.count * size));
    return;
  }

  // Waiting here, and not on the device, keeps the queue short enough to give way to a PoSt.
  const size_t turn = chunks_streamed_++ % MemoryPlan::kBuffers;
  is_free_[turn].wait();
  checkpoint_();

  const auto buffer = buffers_.subspan(turn * store_.plan_.buffer_size, chunk.bases.count * size);
  const ByteView copied =
      store_.copy_ ? store_.copy_->find(section.section, chunk.bases) : ByteView();
  if (copied.empty()) {
    send_from_file(transfer_, *store_.file_, section.section, chunk.bases.first, buffer,
                   [&](size_t) { checkpoint_(); });
  } else {
    transfer_.stream().copy(copied, buffer);
    bytes_from_copy_ += copied.size();
  }
  arrived_.record(transfer_.stream());
  arrived_.hold_up(main_);
  if (copied.empty()) store_.decoder_.decode(main_, section.section, chunk.bases.first, buffer);
  use(buffer);
  is_free_[turn].record(main_);
}

}  // namespace grotto::cuda
