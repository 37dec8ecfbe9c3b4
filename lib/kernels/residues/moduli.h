// The moduli of the residue scheme, and the constants that take integers to their residues and
// back. docs/internals/double.md has the method.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace fastgemm::residues {

// Pairwise coprime. Each list's product is a little over 2^117.
inline constexpr std::array<std::uint32_t, 15> kRealModuli{256, 255, 253, 251, 247, 241, 239, 233,
                                                           229, 227, 223, 217, 211, 199, 197};
// Modulo each of these, -1 has a square root s. So x + iy maps to x + sy and x - sy, and a complex
// product takes only two real ones.
inline constexpr std::array<std::uint32_t, 16> kComplexModuli{
    241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101, 97};

inline constexpr int kMostModuli = kComplexModuli.size();

// `parts` is 1 for real values and 2 for complex ones, here and in all of this folder.
constexpr int count_moduli(int parts) { return parts == 1 ? kRealModuli.size() : kMostModuli; }
constexpr int count_planes(int parts) { return parts * count_moduli(parts); }

// Added to an integer before it is cut into bytes, to make it positive.
inline constexpr std::uint64_t kBias = std::uint64_t{1} << 62;

struct Modulus {
  float value;
  float reciprocal;  // rounded up
  // For the real part, and times s for the imaginary one: the residues of the powers of 256, one
  // in each byte, and that of minus the bias.
  std::uint32_t powers[2][2];
  std::uint32_t unbias[2];
};

// An integer of up to 120 bits in three digits of 40, lowest first. Doubles then hold sums of
// their small multiples exactly.
inline constexpr double kDigitBase = 0x1p40;
struct Digits {
  double at[3];
};

// By the Chinese remainder theorem, each part of a result is the sum of its residues times these
// weights, less a multiple of the moduli's product.
struct Weights {
  Digits of[2][kMostModuli];
  Digits product;
  double reciprocal;  // 2^80 / product
};

struct Moduli {
  std::array<Modulus, kMostModuli> each;
  Weights weights;
  double product;
};

constexpr Moduli make_moduli(int parts) {
  __extension__ using Wide = unsigned __int128;
  const auto digits_of = [](Wide value) {
    Digits digits{};
    for (double& digit : digits.at) {
      digit = static_cast<double>(value % (Wide{1} << 40));
      value >>= 40;
    }
    return digits;
  };
  const std::uint32_t* const list = parts == 1 ? kRealModuli.data() : kComplexModuli.data();
  Wide product = 1;
  for (int i = 0; i < count_moduli(parts); ++i) product *= list[i];

  Moduli moduli{};
  moduli.product = static_cast<double>(product);
  moduli.weights.product = digits_of(product);
  moduli.weights.reciprocal = 0x1p80 / moduli.product;
  for (int i = 0; i < count_moduli(parts); ++i) {
    const std::uint32_t p = list[i];
    Modulus& modulus = moduli.each[i];
    modulus.value = static_cast<float>(p);
    modulus.reciprocal = 1 / modulus.value;
    if (double{modulus.reciprocal} * p < 1)
      modulus.reciprocal =
          std::bit_cast<float>(std::bit_cast<std::uint32_t>(modulus.reciprocal) + 1);
    std::uint32_t root = 1;
    while (parts == 2 && (root * root + 1) % p != 0) ++root;
    for (int part = 0; part < parts; ++part) {
      const std::uint32_t unit = part == 0 ? 1 : root;
      for (std::uint32_t byte = 0, power = unit; byte < 8; ++byte, power = power * 256 % p)
        modulus.powers[part][byte / 4] |= power << byte % 4 * 8;
      modulus.unbias[part] = static_cast<std::uint32_t>((p - kBias % p) * unit % p);
      // The sum of x + sy and x - sy is 2x, and their difference 2sy.
      const auto others = static_cast<std::uint32_t>(product / p * unit * parts % p);
      std::uint32_t inverse = 1;
      while (others * inverse % p != 1) ++inverse;
      moduli.weights.of[part][i] = digits_of(product / p * inverse);
    }
  }
  return moduli;
}

inline const Moduli& moduli_for(int parts) {
  static constexpr Moduli kBoth[] = {make_moduli(1), make_moduli(2)};
  return kBoth[parts - 1];
}

}  // namespace fastgemm::residues
