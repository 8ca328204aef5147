#include "api/message_json.h"

#include <google/protobuf/util/json_util.h>

#include "base/error.h"

namespace grotto {

std::string message_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text, options).ok())
    throw Error(Cause::host, "the daemon's answer cannot be written as JSON");
  return text;
}

}  // namespace grotto
