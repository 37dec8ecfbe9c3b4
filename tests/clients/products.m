% Octave's products, in all four types. Small integers make them exact.
plainly = @(a, b) squeeze(sum(a .* reshape(b, [1, size(b)]), 2));
rand("seed", 1);
for convert = {@single, @double}
  a = convert{1}(randi([-8, 8], 130, 120));
  b = convert{1}(randi([-8, 8], 120, 110));
  z = a + 2i * flipud(a);
  w = b - 1i * fliplr(b);
  assert(a * b, plainly(a, b));
  assert(a' * a, plainly(a', a));
  assert(w' * z', plainly(w', z'));
end
