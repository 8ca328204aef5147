#include "frontends/grpc/upload_store.h"

#include <google/protobuf/unknown_field_set.h>

#include "base/uuid.h"

namespace grotto {
namespace {

// Protobuf keeps this number for its implementations, so no request will ever define it.
constexpr int kStandInField = 19'999;

}  // namespace

UploadStore::Deposit::Deposit(UploadStore& store, std::unique_ptr<Upload> upload)
    : store_(store), key_(make_uuid()) {
  const std::scoped_lock lock(store_.mutex_);
  store_.uploads_[key_] = std::move(upload);
}

std::string UploadStore::Deposit::stand_in() const {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(kStandInField, key_);
  std::string message;
  fields.SerializeToString(&message);
  return message;
}

void UploadStore::Deposit::drop_if_overdue(Clock::time_point now) {
  if (now < due_) return;
  store_.take(key_);
  due_ = Clock::time_point::max();
}

UploadStore::Claimed UploadStore::claim(google::protobuf::Message& request) {
  const auto& unknown = request.GetReflection()->GetUnknownFields(request);
  if (unknown.field_count() != 1 || unknown.field(0).number() != kStandInField ||
      unknown.field(0).type() != google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
    return {};
  }
  const std::unique_ptr<Upload> upload = take(unknown.field(0).length_delimited());
  if (!upload) throw Error(Cause::host, "the request was dropped before it could be read");
  request.Clear();
  try {
    return {upload->parse_into(request), upload->counted_as()};
  } catch (const Error& error) {
    const auto& [kind, id] = upload->preview();
    if (kind) state_.report_refusal({.label = id, .kind = *kind}, error);
    throw;
  }
}

std::unique_ptr<Upload> UploadStore::take(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  auto entry = uploads_.extract(key);
  return entry ? std::move(entry.mapped()) : nullptr;
}

}  // namespace grotto
