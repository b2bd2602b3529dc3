#pragma once

#include <string>
#include <vector>

#include "dump/process_image.h"
#include "model/frame.h"
#include "unwind/unwinder.h"

namespace inquest {

/// Names the frames, and adds the inlined ones.
std::vector<Frame> symbolize(ProcessImage& image, const std::vector<RawFrame>& frames);

/// The same for one address in the code.
std::vector<Frame> frames_at(ProcessImage& image, Address address);

/// The index of the RawFrame that gave `frames[index]`.
std::size_t machine_frame_index(const std::vector<Frame>& frames, std::size_t index);

/// The function that holds the code at `address`, not counting inlining; else module + offset; else the address.
std::string code_label(ProcessImage& image, Address address);

/// The same, with the source line: "Tree::update (tree.cpp:12)".
std::string place_label(ProcessImage& image, Address address);

/// The variable that holds `address`; empty if none does.
std::string variable_name(ProcessImage& image, Address address);

}  // namespace inquest
