//! Numbers in words.

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SCALES: [(&str, u64); 3] = [("dozen", 12), ("hundred", 100), ("thousand", 1_000)];
const DIGITS: &str = "零一二三四五六七八九";
/// What Chinese puts between a number and the things that it counts.
pub(super) const MEASURES: &str = "件个份台本张条只瓶双套位间笔篇名辆家项门单封部册款";

/// The number that `words` start with, and how many of them it takes.
pub fn leading(words: &[String]) -> Option<(usize, u64)> {
    let length =
        words.iter().take_while(|word| DIGITS.contains(word.as_str()) || "两十百千万".contains(word.as_str())).count();
    if length > 0 { Some((length, chinese(&words[..length].concat())?)) } else { english(words) }
}

fn english(words: &[String]) -> Option<(usize, u64)> {
    let (mut total, mut part, mut room, mut length) = (0_u64, 0_u64, 100, 0);
    for (at, word) in words.iter().take(10).enumerate() {
        let small = SMALL
            .split(' ')
            .position(|one| one == word)
            .or_else(|| Some(20 + 10 * TENS.iter().position(|one| one == word)?));
        match (small, SCALES.iter().find(|(scale, _)| scale == word)) {
            (Some(small), _) if small < room => (part, room) = (part + small as u64, if small < 20 { 0 } else { 10 }),
            (_, Some((_, 1_000))) => (total, part, room) = (total + part.max(1) * 1_000, 0, 100),
            (_, Some((_, scale))) => (part, room) = (part.max(1).checked_mul(*scale)?, 100),
            _ if word == "and" && room == 100 && at == length && at > 0 => continue,
            _ => break,
        }
        length = at + 1;
    }
    (length > 0).then_some((length, total + part))
}

/// 两 is 2, 十五 is 15, 三百零二 is 302.
fn chinese(text: &str) -> Option<u64> {
    let (mut total, mut digit, mut last_unit) = (0_u64, None, 10);
    for letter in text.replace('两', "二").chars().take(20) {
        match (DIGITS.chars().position(|one| one == letter), "十百千".chars().position(|one| one == letter)) {
            (Some(0), _) => last_unit = 10,
            // 两三 is "two or three".
            (Some(_), _) if digit.is_some() => return None,
            (Some(position), _) => digit = Some(position as u64),
            (_, Some(power)) => {
                last_unit = 10_u64.pow(power as u32 + 1);
                total += digit.take().unwrap_or(1) * last_unit;
            }
            _ => (total, last_unit) = ((total + digit.take().unwrap_or(0)).max(1).checked_mul(10_000)?, 10_000),
        }
    }
    // 三百五 is 350.
    Some(total + digit.unwrap_or(0) * last_unit / 10)
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_in_words_are_read_and_vague_ones_are_not() {
        let read = |text: &str| super::leading(&Vec::from_iter(text.split(' ').map(String::from)));
        assert_eq!(read("three hundred and fifty rooms"), Some((4, 350)));
        assert_eq!([read("三 百 零 二 件"), read("两 三 件")], [Some((4, 302)), None]);
    }
}
