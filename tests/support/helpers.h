#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "algebra/curve.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/uuid.h"

namespace grotto::test {

using testing::HasSubstr;

// The message of the Error that `body` throws.
inline std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

// It has order three, so a pairing cannot see it.
inline Affine<G1> point_outside_subgroup() {
  Affine<G1> point;
  blst_fp_from_uint64(&point.y.raw, std::array<uint64_t, 6>{2}.data());
  return point;
}

class TempDir {
 public:
  TempDir() { std::filesystem::create_directory(path_); }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    write_file(path_ / name, as_bytes(contents));
    return path_ / name;
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("grotto-" + make_uuid());
};

// For tests of files that other projects published, which are not kept in this one.
class WithPublicData : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("GROTTO_TEST_DATA");
    if (folder == nullptr || !std::filesystem::exists(folder))
      GTEST_SKIP() << "GROTTO_TEST_DATA names no folder of public test files";
    folder_ = folder;
  }

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  Bytes read(const std::string& name) const { return read_file(path(name), kGiB); }

 private:
  std::filesystem::path folder_;
};

}  // namespace grotto::test
