#pragma once

#include "diagnose/text/text_mechanism.h"

namespace inquest {

/// Sets the site and the bug's identity, by the rules for a dump as far as the log allows. `image` may be null.
/// `derived` has its mechanism, message and program, and the program's code may narrow the mechanism.
void choose_text_site(const LoggedCrash& crash, const TextStack& stack, const TextVerdict& verdict, ProcessImage* image,
                      const RuntimeFrames& runtime, Derived& derived);

}  // namespace inquest
