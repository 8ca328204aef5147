#pragma once

#include <map>

#include "frontends/grpc/upload.h"

namespace grotto {

// Keeps finished uploads until their handlers claim them. In an upload's place gRPC carries a
// *stand-in*: a tiny message with one unknown field, whose random value names the upload.
class UploadStore {
 public:
  // Destroying it drops the upload, if no handler has claimed that.
  class Deposit {
   public:
    Deposit(UploadStore& store, std::unique_ptr<Upload> upload);
    Deposit(const Deposit&) = delete;
    Deposit& operator=(const Deposit&) = delete;
    ~Deposit() { store_.take(key_); }

    std::string stand_in() const;

    // The health and reflection services claim nothing, and their calls may stay open for ever.
    void drop_if_overdue(Clock::time_point now);

   private:
    UploadStore& store_;
    std::string key_;
    Clock::time_point due_ = Clock::now() + Upload::kLongestPause;
  };

  struct Claimed {
    Reservation memory;
    ProofKind counted_as = ProofKind::porep;
  };

  explicit UploadStore(ProverState& state) : state_(state) {}

  // Every handler calls this first. If `request` is a stand-in, it becomes the real request, or
  // this throws the reason why that was refused.
  Claimed claim(google::protobuf::Message& request);

 private:
  std::unique_ptr<Upload> take(const std::string& key);

  ProverState& state_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Upload>> uploads_;
};

}  // namespace grotto
