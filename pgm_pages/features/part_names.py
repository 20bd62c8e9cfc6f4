"""What the parts of a book are called, and how they are counted, in the main European languages.

These are only features: which category a name points to is learned. Accents are left out.
"""

PART_NAMES = {
    "chapter": """chapter chap chapitre capitolo capo cap caput capitulo capitulum capitol kapitel
        capitel hauptstuck hoofdstuk kapittel rozdzial kapitola luku fejezet глава""",
    "part": """part partie parte pars teil theil deel del czesc cast osa часть book livre libro
        liber lib livro buch boek bok ksiega книга abteilung abtheilung""",
    "piece": """section sect sezione seccion secao abschnitt letter lettre lettera carta brief
        epistle epitre epistola epistula canto chant gesang lecture lesson lecon lezione vorlesung
        sermon sermo discourse discours discorso essay dialogue dialogo ode satire satira elegie
        elegia idylle eglogue fable act acte atto aufzug unit module story tale""",
    "issue": "no number numero nummer nr heft issue fascicolo vol volume tome tomo band jahrgang",
    "contents": """contents content inhalt inhaltsverzeichnis inhaltsubersicht matieres sommaire
        sommario sumario contenido contenidos conteudo inhoud inhoudsopgave innehall indhold
        innhold tresci obsah sisallys tartalom содержание оглавление""",
    "table": "table tavola tabla tabula indice",
    "illustrations": """illustrations figures tables plates engravings maps listings algorithms
        abbildungsverzeichnis tabellenverzeichnis abbildungen tableaux planches gravures figuras
        tablas tabelas tabelle illustrazioni ilustraciones ilustracoes figuren""",
    "preface": """preface foreword prefatory reader avertissement propos avis lecteur prefazione
        premessa proemio avvertenza avvertimento lettore lettori praefatio prooemium lectori
        prolegomena prefacio prologo apresentacao vorwort vorrede vorbemerkung vorbericht
        geleitwort voorwoord voorrede forord przedmowa predmluva esipuhe предисловие""",
    "thanks": """acknowledgements acknowledgments acknowledgement acknowledgment remerciements
        ringraziamenti agradecimientos agradecimentos danksagung dankwoord podziekowania""",
    "introduction": """introduction introductory introduzione introduccion introducao introductio
        einleitung einfuhrung inleiding inledning indledning wstep uvod johdanto введение""",
    "abstract": """abstract summary resume riassunto resumen resumo zusammenfassung kurzfassung
        samenvatting sammanfattning streszczenie abstrakt tiivistelma аннотация""",
    "dedication": "dedication dedicated dedicatory inscribed dedicace dedica dedicatoria widmung",
    "conclusion": """conclusion conclusions epilogue afterword postscript conclusione conclusioni
        conclusiones conclusao conclusoes epilogo fazit schluss nachwort conclusie заключение""",
    "appendix": """appendix appendices appendixes annex annexe annexes appendice appendici allegato
        apendice apendices anexo anexos anhang anlage beilage beilagen nachtrag bijlage bijlagen
        bilaga bilag dodatek priloha liite приложение supplement supplemento addenda addendum""",
    "notes": """notes endnotes remarques eclaircissements annotazioni notas notae adnotationes
        anmerkungen aantekeningen noten przypisy примечания""",
    "glossary": """glossary glossaire glossario glosario glossar glossarium woordenlijst vocabulary
        vocabulaire lexique""",
    "symbols": """abbreviations acronyms symbols notation nomenclature abreviations abbreviazioni
        abreviaturas siglas sigla siglorum simbolos abkurzungsverzeichnis abkurzungen afkortingen
        symbolverzeichnis""",
    "bibliography": """bibliography references cited bibliographie bibliografia bibliografie
        riferimenti referencias literatur literaturverzeichnis quellenverzeichnis literatuur
        referenties referenser litteratur literatura lahteet литература литературы библиография""",
    "index": """index indexes indices indiculus register sachregister namenregister personenregister
        stichwortverzeichnis sachverzeichnis alphabetique alphabetical alfabetico analitico
        remissivo indeks skorowidz rejstrik hakemisto указатель""",
    "errata": """errata erratum corrigenda corrections errori correzioni erratas druckfehler
        berichtigungen verbesserungen fautes опечатки""",
    "subscribers": "subscribers souscripteurs associati subscribenten pranumeranten",
    "declaration": """declaration erklarung erklaerung selbststandigkeitserklarung eidesstattliche
        dichiarazione declaracion declaracao verklaring vita vitae lebenslauf contributors""",
    "advertisement": """advertisement advertisements advertising advertiser catalogue publications
        annonces anzeigen""",
    "caption": """plate fig figure frontispiece planche tav figura lamina tafel tab abb abbildung
        plaat""",
    "end": "end finis fin fine fim ende einde конец",
}

NUMBER_WORDS = (
    "one first premier premiere primo prima primus primum primero primera primeiro primeira erste",
    "two second deuxieme seconde secondo seconda secundus secunda secundum segundo segunda zweite",
    "three third troisieme terzo terza tertius tertia tertium tercero tercera terceiro dritte",
    "four fourth quatrieme quarto quarta quartus quartum cuarto cuarta vierte",
    "five fifth cinquieme quinto quinta quintus quintum funfte",
    "six sixth sixieme sesto sesta sextus sexta sextum sexto sechste",
    "seven seventh septieme settimo settima septimus septima septimo setimo siebente siebte",
    "eight eighth huitieme ottavo ottava octavus octauus octava octavo oitavo achte",
    "nine ninth neuvieme nono nona nonus noveno neunte",
    "ten tenth dixieme decimo decima decimus zehnte",
    "eleven eleventh onzieme undecimo undecima undecimus undicesimo elfte eilfte",
    "twelve twelfth douzieme duodecimo duodecima duodecimus dodicesimo zwolfte",
    "thirteen thirteenth treizieme decimoterzo tredicesimo dreizehnte",
    "fourteen fourteenth quatorzieme decimoquarto quattordicesimo vierzehnte",
    "fifteen fifteenth quinzieme decimoquinto quindicesimo funfzehnte",
    "sixteen sixteenth seizieme decimosesto sedicesimo sechzehnte",
    "seventeen seventeenth decimosettimo diciassettesimo siebzehnte",
    "eighteen eighteenth decimottavo diciottesimo achtzehnte",
    "nineteen nineteenth decimonono diciannovesimo neunzehnte",
    "twenty twentieth vingtieme ventesimo vigesimo zwanzigste",
)
"""The words for 1, 2, 3 ... German's also take the endings -r and -s."""
