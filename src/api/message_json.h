#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace grotto {

// With the fields' own names, and with those that have their default values too.
std::string message_json(const google::protobuf::Message& message);

}  // namespace grotto
