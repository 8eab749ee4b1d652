"""What each kind of number and sign is read as. A row is the text, "⇒", and the reading."""
# ruff: noqa: E501

import pytest

from tests.support.reading import assert_readings, said
from voiced.config.sections.speak import SpeakSettings
from voiced.tts.chunker import split_text

ENGLISH = {
    "signs": r"""
        <5 mg ⇒ less than five milligrams
        >90% ⇒ greater than ninety percent
        y >= 3 ⇒ y is greater than or equal to three
        ages ≥18 ⇒ ages at least eighteen
        a != b ⇒ a is not equal to b
        count!=0 ⇒ count is not equal to zero
        –5 degrees ⇒ minus five degrees
        **-5** or -$.50 ⇒ minus five or minus fifty cents
        √16 ⇒ the square root of sixteen
        10⁸ m/s ⇒ ten to the power of eight meters per second
        10^-3 or 3e-4 ⇒ ten to the power of minus three or three times ten to the power of minus four
        20 cm² ⇒ twenty square centimeters
        9.8 m/s² ⇒ nine point eight meters per second squared
        πr² ⇒ π r squared
        5! = 120 ⇒ five factorial equals one hundred and twenty
        5 +/- 2 ⇒ five plus or minus two
        2**10 and **2** * **3** ⇒ two to the power of ten and two times three
        7 % 3 ⇒ seven modulo three
        3 ⊕ 4 ⇒ three circled plus four
        5 &lt; 6 ⇒ five less than six
        ▲3.2% and ▼ 1.1% ⇒ up three point two percent and down one point one percent
        5⭐, see below ⬇️ ⇒ five stars see below
        -3,5 °C ⇒ minus three point five degrees Celsius
        Settings > General ⇒ Settings General
        `arr[0]` ⇒ arr zero
    """,
    "decades": """
        in their 20s ⇒ in their twenties
        her late 30s or 40s ⇒ her late thirties or forties
        mid-1990s ⇒ mid nineteen nineties
        the '80s ⇒ the eighties
        wait 20s ⇒ wait twenty seconds
        100s of them ⇒ hundreds of them
    """,
    "fractions": """
        1 1/2 cups ⇒ one and a half cups
        2¾ lbs ⇒ two and three quarters pounds
        1/2 tsp ⇒ half a teaspoon
        ⅓ cup ⇒ one third of a cup
        1/2-inch cubes ⇒ one half inch cubes
        1/8" thick ⇒ one eighth inch thick
        5'11" ⇒ five feet eleven inches
        into 2" squares ⇒ into two inch squares
        a 27" screen ⇒ a twenty-seven inch screen
        "Route 66" is long ⇒ Route sixty-six is long
        40°26'46" ⇒ forty degrees twenty-six minutes forty-six seconds
        9/11 is about 0.8 ⇒ nine elevenths is about zero point eight
    """,
    "codes": """
        call 911 ⇒ call nine one one
        call 112 people ⇒ call one hundred and twelve people
        call 101 friends ⇒ call one hundred and one friends
        ring 111 now ⇒ ring one one one now
        42 W 39th St ⇒ forty-two West thirty-ninth Street
        HEAD~1 ⇒ HEAD tilde one
        code is 482913 ⇒ code is four eight two nine one three
        1-800-555-0142 ⇒ one, eight zero zero, five five five, zero one four two
        +44 20 7946 0958 ⇒ plus four four, two zero, seven nine four six, zero nine five eight
        192.168.1.20:8080 ⇒ one nine two dot one six eight dot one dot two zero port eight zero eight zero
        Austin, TX 78701 ⇒ Austin TX seven eight seven zero one
        8100000000 people ⇒ eight billion one hundred million people
        the flight is 500 miles ⇒ the flight is five hundred miles
        512-1024 tokens ⇒ five hundred and twelve to one thousand and twenty-four tokens
        30 W Oak Dr ⇒ thirty West Oak Drive
        45 N. Main St. ⇒ forty-five North Main Street
        a 60 W bulb ⇒ a sixty watt bulb
        Form 1099 ⇒ Form ten ninety-nine
        1920x1080 or 1080p ⇒ nineteen twenty by ten eighty or ten eighty p
        chmod 755 ./run ⇒ chmod seven five five dot slash run
        it returns a 404 ⇒ it returns a four zero four
        Flight UA 2145 ⇒ Flight UA two one four five
        a 401(k) ⇒ a four oh one K
        v2.10.3 ⇒ v2 point ten point three
    """,
    "dates and slashes": """
        3/14/27 ⇒ March fourteenth, twenty-seven
        2027/03/14 ⇒ March fourteenth, twenty twenty-seven
        14.03.2027 ⇒ March fourteenth, twenty twenty-seven
        Jan-15-2020, SEPT. 15 ⇒ January fifteenth twenty twenty September fifteenth
        Tue, Mar 9 ⇒ Tuesday March ninth
        3/7 from the field ⇒ three out of seven from the field
        take 1/2 from each side ⇒ take one half from each side
        5 mg/5 mL ⇒ five milligrams per five milliliters
        due on 3/15 ⇒ due on March fifteenth
        9/11 ⇒ nine eleven
        120/80 ⇒ one hundred and twenty over eighty
        4.5/5 ⇒ four point five out of five
        rated 4/5 ⇒ rated four out of five
        4/5 of them ⇒ four fifths of them
        8 / 2 ⇒ eight divided by two
    """,
    "ranges and minus": """
        $2-3 million ⇒ two to three million dollars
        $10-$20 ⇒ ten dollars to twenty dollars
        10am-6pm ⇒ ten A.M to six P.M
        18°C-22°C ⇒ eighteen degrees Celsius to twenty-two degrees Celsius
        Mon-Fri, March 17-19 ⇒ Monday to Friday March seventeenth to nineteenth
        10 - 3 is 7 ⇒ ten minus three is seven
        10 - 15 is normal ⇒ ten to fifteen is normal
        2x - 5 = 11 ⇒ two x minus five equals eleven
        won 3-1 with a 4-3-3 ⇒ won three to one with a four three three
        a 4-2-3-1 ⇒ a four two three one
        the 49ers' 12-5 record ⇒ the forty-niners twelve and five record
        -5--10 ⇒ minus five to minus ten
        they won 3 - 1. ⇒ they won three to one
        2 top-10 hits on x86-64 ⇒ two top ten hits on x86 sixty-four
        COVID-19 ⇒ COVID nineteen
    """,
    "money and units": """
        50¢ ⇒ fifty cents
        $.75 ⇒ seventy-five cents
        ₩9,000 ⇒ nine thousand won
        $12/mo ⇒ twelve dollars per month
        a $5 bill ⇒ a five dollar bill
        a 14-oz can ⇒ a fourteen ounce can
        10 mg/kg/day ⇒ ten milligrams per kilogram per day
        1984 km ⇒ one thousand nine hundred and eighty-four kilometers
        1h 30m ⇒ one hour thirty minutes
        5₡ ⇒ five colon
    """,
    "Roman numerals": """
        Elizabeth II ⇒ Elizabeth the Second
        Charles I was king ⇒ Charles the First was king
        Tell Charles I called ⇒ Tell Charles I called
        World War I ⇒ World War one
        the part I like ⇒ the part I like
        Part Ⅶ ⇒ Part seven
        stage IV, given IV ⇒ stage four given I.V
    """,
    "LaTeX": r"""
        $2x + 3 \leq 11$ ⇒ two x plus three is less than or equal to eleven
        \frac{8}{2} ⇒ eight over two
        \(\frac{a+b}{2}\) ⇒ a plus b , over two
        $$\sqrt{b^2 - 4ac}$$ ⇒ the square root of b squared minus four a c
        $f(x) = e^{n-1}$ ⇒ f of x equals e to the power of n minus one
        $25\%$ of $\$8$ ⇒ twenty-five percent of eight dollars
        from $ to $$$, as it is ⇒ from dollar to dollar dollar dollar as it is
        $5 and $10, or $3+$4 ⇒ five dollars and ten dollars or three dollars plus four dollars
    """,
}
MANDARIN = {
    "signs": """
        <5 mg ⇒ 小于五毫克
        当y >= 3时 ⇒ 当y大于等于三时
        若a != b且x!=0 ⇒ 若a不等于b且x不等于零
        气温–5度 ⇒ 气温零下五度
        -5加3等于-2 ⇒ 负五加三等于负二
        √16 ⇒ 根号十六
        10⁸ ⇒ 十的八次方
        1乘以10的-9次方 ⇒ 一乘以十的负九次方
        20 cm² ⇒ 二十平方厘米
        4×10⁹/L ⇒ 四乘以十的九次方每升
        你的BMI > 28 ⇒ 你的BMI大于二十八
    """,
    "decades and fractions": """
        90年代的80后 ⇒ 九十年代的八零后
        1 1/2杯 ⇒ 一又二分之一杯
        1/2 tsp ⇒ 二分之一茶匙
        5'11" ⇒ 五英尺十一英寸
    """,
    "codes": """
        拨打119 ⇒ 拨打一一九
        取件码为8-2-3014 ⇒ 取件码为八,二,三零一四
        手机128GB ⇒ 手机一百二十八吉字节
        CA1501航班 ⇒ CA一五零一航班
        茅台（600519）涨了 ⇒ 茅台六零零五一九涨了
        404错误，8080端口 ⇒ 四零四错误八零八零端口
        维生素D3 400IU ⇒ 维生素D三,四百国际单位
        9秒83 ⇒ 九秒八三
        有119人 ⇒ 有一百一十九人
        0571-5550123 ⇒ 零五七一,五五五零一二三
        验证码是482913 ⇒ 验证码是四八二九一三
        192.168.1.20:8080 ⇒ 一九二点一六八点一点二零端口八零八零
    """,
    "dates and slashes": """
        2027/03/14 ⇒ 二零二七年三月十四日
        截止3/14 ⇒ 截止三月十四日
        9/11事件 ⇒ 九一一事件
        三分球3/7 ⇒ 三分球七中三
        血压120/80 ⇒ 血压一百二十比八十
        4.5/5 ⇒ 四点五分,满分五分
    """,
    "ranges and minus": """
        比分是3-1 ⇒ 比分是三比一
        3-1战胜对手 ⇒ 三比一战胜对手
        3-0完胜，比分为25-20、25-18 ⇒ 三比零完胜比分为二十五比二十二十五比十八
        排出4-2-3-1阵型 ⇒ 排出四二三一阵型
        10-20% ⇒ 百分之十到百分之二十
        18°C-22°C ⇒ 十八摄氏度到二十二摄氏度
        5日-7日 ⇒ 五日到七日
        满300-50 ⇒ 满三百减五十
        二战（1939-1945） ⇒ 二战一九三九到一九四五
        10-3=7 ⇒ 十减三等于七
    """,
    "money and units": """
        2000年的历史 ⇒ 两千年的历史
        到了1900年 ⇒ 到了一九零零年
        2000年出生 ⇒ 二零零零年出生
        8100000000人 ⇒ 八十一亿人
        50¢和₩9,000 ⇒ 五十美分和九千韩元
        $12/月 ⇒ 十二美元每月
        5万元/㎡ ⇒ 五万元每平方米
    """,
    "Roman numerals and LaTeX": r"""
        第Ⅶ章 ⇒ 第七章
        伊丽莎白II世 ⇒ 伊丽莎白二世
        解$2x + 3 \leq 11$ ⇒ 解二x加三小于等于十一
        \frac{8}{2} ⇒ 二分之八
        当$x-2>-1$ ⇒ 当x减二大于负一
    """,
}
OTHERS = {
    "de": """
        -3,5 °C ⇒ minus 3 Komma 5 Grad Celsius
        6 × 7 ⇒ 6 mal 7
        1/2 Euro ⇒ ein halb Euro
        am 14. Mai ⇒ am vierzehnten Mai
        1.234,56 € um 14:05 ⇒ 1234 Komma 56 Euro um 14:05
        20 cm² ⇒ 20 Quadratzentimeter
    """,
    "ru": """
        -7 градусов ⇒ минус 7 градусов
        21 °C и 5 км ⇒ 21 градус Цельсия и 5 км
    """,
    "fr": "1 234,5 € à 14h30 ⇒ 1234 virgule 5 euros à 14 heures 30",
    "eo": "6 × 7 ⇒ 6 times 7",
}


def rows(table):
    return dict(row.strip().split(" ⇒ ") for row in table.strip().splitlines())


@pytest.mark.parametrize("kind", ENGLISH)
def test_english(kind):
    assert_readings(rows(ENGLISH[kind]))


@pytest.mark.parametrize("kind", MANDARIN)
def test_mandarin(kind):
    assert_readings(rows(MANDARIN[kind]), "zh", between="")


@pytest.mark.parametrize("language", OTHERS)
def test_other_languages(language):
    assert_readings(rows(OTHERS[language]), language)


@pytest.mark.parametrize(
    ("language", "text", "count"),
    [
        ("de", "Am 14. Mai kommt Dr. Müller, z. B. als 2. Redner oder im 3. Stock.", 1),
        ("de", "Es waren 14. Dann kam er.", 2),
        ("cs", "Dne 14. května přijde dr. Novák.", 1),
        ("es", "El Sr. García llegó. Luego salió.", 2),
        ("ru", "Это было в 1990 г. около ул. Ленина.", 1),
    ],
)
def test_a_dot_inside_a_sentence_does_not_end_it(language, text, count):
    chunks = list(split_text(text, SpeakSettings(first_chunk="sentence"), [language]))
    assert len(chunks) == count


def test_a_foreign_word_does_not_change_the_language_of_numbers():
    assert said("The word 你好 has 2 parts") == "The word 你 好 has two parts"
