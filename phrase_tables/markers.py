"""Marker words: the closed classes at which chunks begin. The lists here are model-written."""

import re

from matrex_core.corpus.files import FilePath, line_error, read_lines
from matrex_core.errors import InputError

LABELS = "DET", "QUANT", "PREP", "CONJ", "WH", "POSS", "PRON", "PUNCT", "OTHER"

LISTS = {
    "en": """
        DET the a an this that these those
        QUANT all some any no every each many much more most few several both either neither another enough
        PREP of in to for with on at from by about as into like through after over between against during
        PREP without before under around among across behind beyond near since until upon within toward
        PREP towards despite
        CONJ and or but nor because although though if unless while whether than so
        WH who whom whose which what when where why how whoever whatever
        POSS my your his her its our their mine yours hers ours theirs
        PRON i you he she it we they me him us them myself yourself himself herself itself ourselves
        PRON themselves
    """,
    "es": """
        DET el la los las un una unos unas este esta estos estas ese esa esos esas aquel aquella aquellos
        DET aquellas
        QUANT todo toda todos todas algún alguna algunos algunas ningún ninguna cada mucho mucha muchos
        QUANT muchas poco poca pocos pocas varios varias ambos ambas más menos otro otra otros otras
        PREP de del a al en con por para sin sobre entre desde hasta hacia contra durante ante bajo tras
        PREP según
        CONJ y e o u pero sino ni que porque aunque si mientras pues como cuando
        WH qué quién quiénes quien quienes cuál cuáles cual cuyo cuya dónde donde cuándo cómo cuánto cuánta
        WH cuántos
        POSS mi mis tu tus su sus nuestro nuestra nuestros nuestras vuestro vuestra vuestros vuestras
        PRON yo tú él ella usted nosotros nosotras vosotros ellos ellas ustedes me te se nos os le les lo
    """,
    "fr": """
        DET le la les l' un une des ce cet cette ces
        QUANT tout toute tous toutes quelque quelques plusieurs chaque aucun aucune beaucoup peu plus moins
        QUANT certains
        PREP de d' du à au aux en dans pour par sur avec sans sous entre vers chez contre depuis pendant
        PREP avant après
        CONJ et ou mais donc ni car que qu' si parce comme lorsque lorsqu' puisque quoique
        WH qui quoi dont où quand comment pourquoi combien quel quelle quels quelles lequel laquelle
        POSS mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs
        PRON je j' tu il elle on nous vous ils elles me m' te t' se s' lui moi toi eux
    """,
    "de": """
        DET der die das den dem des ein eine einen einem einer eines dieser diese dieses diesen diesem jener
        DET jene
        QUANT alle alles allen einige einigen viele vielen wenige mehrere jeder jede jedes jeden jedem beide
        QUANT mehr kein keine keinen keinem keiner
        PREP in im ins an am ans auf aus bei beim mit nach von vom zu zum zur für durch gegen ohne um über
        PREP unter vor hinter neben zwischen seit bis während wegen trotz
        CONJ und oder aber sondern denn dass daß weil wenn ob obwohl als damit nachdem bevor
        WH wer wen wem wessen was wo wann warum wie woher wohin welcher welche welches welchen welchem
        POSS mein meine meinen meinem meiner dein deine deinen deinem deiner seine seinen seinem seiner ihre
        POSS ihren ihrem ihrer unser unsere unseren unserem unserer euer eure
        PRON ich du er sie es wir ihr mich dich sich uns euch mir dir ihm ihn ihnen man
    """,
    "zh": """
        DET 这 那 这个 那个 这些 那些 这种 那种 该 此 這 這個 那個 這些
        QUANT 所有 一些 每 每个 各 许多 很多 几 几个 任何 一个 全部 許多 每個 一個 幾
        PREP 在 从 向 往 对 对于 关于 给 为 为了 把 被 比 跟 由 于 用 按照 根据 通过 除了 從 對 給 為 關於
        CONJ 和 与 及 以及 或 或者 还是 但 但是 可是 不过 而 而且 并且 因为 所以 如果 虽然 然后 與 因為 雖然
        WH 谁 什么 哪 哪个 哪里 哪儿 为什么 怎么 怎样 多少 誰 什麼 哪裡 為什麼 怎麼
        POSS 我的 你的 他的 她的 其
        PRON 我 你 您 他 她 它 我们 你们 他们 她们 它们 咱们 自己 大家 我們 你們 他們
    """,
    "ar": """
        DET هذا هذه ذلك تلك هؤلاء أولئك هذان هاتان
        QUANT كل بعض جميع معظم أي عدة كثير الكثير قليل أكثر أقل
        PREP في من إلى على عن مع ب ل ك بين بعد قبل عند حتى منذ خلال تحت فوق أمام وراء حول ضد دون بدون نحو
        PREP لدى
        CONJ و ف أو أم ثم لكن بل أن إن لأن إذا لو كي لكي بينما عندما
        WH ما ماذا متى أين كيف لماذا كم هل الذي التي الذين
        PRON أنا أنت هو هي نحن أنتم هم هن هما
    """,
}


def parse_markers(lines: list[str], path: FilePath) -> dict[str, str]:
    """Each line has words and, before or after them, perhaps one of LABELS."""
    markers: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("#"):
            continue
        cells = [cell.strip(' "') for cell in re.split("[\t,;]", line)]
        # A label in small letters needs a column of its own, since `det` is a word in some languages.
        items = " ".join(
            cell.upper() if cell.upper() in LABELS and len(cells) == 2 else cell for cell in cells
        ).split()
        labels = [item for item in items if item in LABELS]
        unknown = [
            item for item in items[:1] + items[-1:] if len(item) > 1 and item.isascii() and item.isupper()
        ]
        if len(labels) > 1 or (unknown and not labels and len(items) > 1):
            raise line_error(path, number, f"a line takes one label, from {', '.join(LABELS)}")
        markers |= {word: [*labels, "OTHER"][0] for word in items if word not in labels}
    if not markers:
        raise InputError(f"{path} lists no marker words")
    return markers


def read_markers(path: FilePath, *, encoding: str = "utf-8") -> dict[str, str]:
    return parse_markers(read_lines(path, encoding), path)
